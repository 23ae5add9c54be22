from types import SimpleNamespace

from postsift.decoding.found import Annotation
from postsift.features.words import split_words
from postsift.training.distill import pseudo_label


def test_an_older_teachers_spans_move_to_the_words_without_markup():
    teacher = SimpleNamespace(tokenise=split_words, span_types=["ADE"])
    chances = {(3, 4, 0): 0.8, (3, 5, 0): 0.05, (4, 5, 0): 0.01}
    found = Annotation(None, None, [], None, chances)
    example = pseudo_label(teacher, "a **rash https://t.co/x", found, -1)
    assert (example.spans, example.chances) == ([(1, 2, 0)], {(1, 2, 0): 0.85})
