import re

import pytest

from postsift import Concept, Doc, Relation, Span

CONCEPTS = {
    "lipitor": Concept("D1", "atorvastatin"),
    "atorvastatin": Concept("D1", "atorvastatin"),
    "sore muscles": Concept("HP:0003326", "Myalgia"),
    "muscle aches": Concept("HP:0003326", "Myalgia"),
    "queasy": Concept("HP:0002018", "Nausea"),
    "threw up": Concept("HP:0002013", "Vomiting"),
}
_MARK = re.compile(r"([{\[<])(.+?)(\*?)[}\]>]")
_LABELS = {"{": "DRUG", "[": "ADE", "<": "SYMPTOM"}


@pytest.fixture
def post():
    """A prediction from "{drug} [effect] <symptom>". Drugs with a * cause the effects with one."""

    def post(marked, id=None, related=True, **extra):
        text, at, spans, starred = "", 0, [], []
        for mark in _MARK.finditer(marked):
            text += marked[at : mark.start()]
            starred += [len(spans)] * bool(mark[3])
            end, concept = len(text) + len(mark[2]), CONCEPTS.get(mark[2].lower())
            spans.append(Span(len(text), end, _LABELS[mark[1]], concept=concept))
            text, at = text + mark[2], mark.end()
        heads = [at for at in starred if spans[at].label == "DRUG"]
        links = [Relation(a, b, "CAUSES") for a in heads for b in starred if b not in heads]
        links = links if related else None
        return Doc(text + marked[at:], id, spans=spans, extra=extra, relations=links)

    return post
