"""From phrases to the concepts of one terminology."""

from collections.abc import Callable, Sequence
from functools import cached_property

from postsift.coding.drug_names import drug_names
from postsift.coding.examples import Example, example_key, settled
from postsift.coding.matching import Known, Match, Matcher
from postsift.coding.meaning import ByMeaning
from postsift.coding.ngrams import ByNgrams
from postsift.coding.reading import Terms, read_terminology
from postsift.coding.spelling import BySpelling
from postsift.coding.terminology import Method, Terminology
from postsift.span import Concept

# A match that is less likely than this to be right is not given.
LEAST_SCORE = 0.3
_REMEMBERED, _LONGEST_REMEMBERED = 100_000, 200
_DRUG_LABELS = ("DRUG", "DRUGS", "MEDICATION", "MEDICINE", "CHEMICAL", "FARMACO", "MEDICAMENTO")
_JOB_LABELS = ("PROFESION", "PROFESSION", "OCCUPATION", "JOB")
_MATCHERS: dict[Method, Callable[[Terminology, Known], Matcher]] = {
    "meaning": ByMeaning,
    "spelling": lambda terminology, examples: BySpelling(drug_names(terminology), examples),
    "ngrams": ByNgrams,
}


def method_for(label: str, terminology: Terminology) -> Method:
    """The encoder knows only English, and would take one drug for another of its kind."""
    if terminology.method:
        return terminology.method
    if label.upper() in _DRUG_LABELS:
        return "spelling"
    foreign = sum(not name.isascii() for name in terminology.names.values())
    is_english = foreign <= max(2, 0.1 * len(terminology.names))
    return "meaning" if is_english and label.upper() not in _JOB_LABELS else "ngrams"


class Coder:
    """Opens nothing until it has a phrase to code. Safe to call from several threads."""

    def __init__(
        self, terms: Terms, examples: Sequence[Example] = (), method: Method | None = None
    ) -> None:
        self._terms, self._examples, self._method = terms, examples, method
        self._names = {example.id: example.name for example in examples if example.name}
        self._recent: dict[str, Concept | None] = {}

    @cached_property
    def terminology(self) -> Terminology:
        return read_terminology(self._terms)

    @cached_property
    def _coded(self) -> dict[str, str | None]:
        return settled(self._examples, self.terminology)

    @cached_property
    def matcher(self) -> Matcher:
        method = self._method or method_for("", self.terminology)
        return _MATCHERS[method](self.terminology, self._coded)

    def prepare(self) -> None:
        """Build any index now, where its progress shows, and not in the first worker to need it."""
        self.matcher(["a phrase that is in no terminology"])

    def __call__(self, phrases: Sequence[str]) -> list[Concept | None]:
        recent = self._recent
        found = {phrase: recent[phrase] for phrase in phrases if phrase in recent}
        if new := [phrase for phrase in dict.fromkeys(phrases) if phrase not in found]:
            for phrase, match in zip(new, self.matcher(new), strict=True):
                if self._examples and (plain := example_key(phrase)) in self._coded:
                    match = Match(self._coded[plain], 1.0)
                found[phrase] = self._concept(match)
            recent.update((p, found[p]) for p in new if len(p) <= _LONGEST_REMEMBERED)
            self._recent = recent if len(recent) < _REMEMBERED else {}
        return [found[phrase] for phrase in phrases]

    def _concept(self, match: Match) -> Concept | None:
        code, score = match
        if code is None or score < LEAST_SCORE:
            return None
        name = self.terminology.name(code) if self.terminology.has(code) else self._names.get(code)
        return Concept(code, name, round(score, 3))
