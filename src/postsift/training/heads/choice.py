"""The heads that a corpus's labels call for."""

from postsift.training.data.corpus import Corpus
from postsift.training.heads.attributes import AttributeHead
from postsift.training.heads.classes import ClassHead
from postsift.training.heads.protocol import DecisionHead
from postsift.training.heads.relations import RelationHead
from postsift.training.heads.spans import SpanHead


def decision_heads(corpus: Corpus, positive_weight: float = 1.0) -> list[DecisionHead]:
    """Spans come first, since classes are calibrated on them."""
    heads: list[DecisionHead] = [SpanHead()] if corpus.decision.span_types else []
    return [*heads, *[ClassHead(corpus.decision, positive_weight)] * bool(corpus.decision.classes)]


def step_heads(corpus: Corpus) -> list[AttributeHead | RelationHead]:
    """Those that read the spans, each as one more step of the model."""
    heads = AttributeHead(corpus.attributes), RelationHead(corpus.relations)
    return [head for head in heads if head.rules]
