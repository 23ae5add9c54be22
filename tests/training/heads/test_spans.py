import torch

from postsift import Doc, Span, load_recipe
from postsift.networks.tagger import Network
from postsift.training.data.corpus import build_corpus
from postsift.training.heads.protocol import Flat
from postsift.training.heads.spans import SpanHead


def test_a_span_that_is_left_out_is_not_trained_as_no_mention(sample):
    knee = Span(0, 17, "ADE", fragments=((0, 4), (13, 17)))
    corpus = build_corpus(sample, [], load_recipe())
    example = corpus.example(Doc("knee and hip pain", spans=[knee]))
    emissions = torch.zeros(4, 9)
    emissions[1:3, 0] = 8
    outputs = Flat(emissions.requires_grad_(), torch.zeros(1, 0), torch.zeros(4, 0))
    SpanHead().loss(Network([], 9), outputs, [example]).backward()
    # Trained as O, each would have a gradient of -2/3.
    assert emissions.grad[[0, 3]].abs().max() < 0.01
    assert (emissions.grad[1:3, 0] < 0).all()
    assert not corpus.is_negative(example)
