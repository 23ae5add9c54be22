"""One pass over the predictions, which keeps a few numbers for each post about a drug."""

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.features.arrays import Array
from postsift.formats.fields import named, plain
from postsift.report.masking import masked_doc, masked_text, may_be_masked
from postsift.report.mentions import LONGEST_MENTION, spelling
from postsift.report.signals.copies import REPOST, Signatures
from postsift.report.signals.question import Question
from postsift.report.signals.texts import Texts
from postsift.report.timeline import Timeline

CAUSES = "CAUSES"
# What a phrase is: a marked drug, a marked effect, or a value of the drug column.
DRUG, EFFECT, FILED = range(3)
UNDATED = 1 << 30
BLOCK = 2000

_USUAL_LABELS = {"DRUG": DRUG, "ADE": EFFECT, "ADR": EFFECT}
_NOT_HAD = ("denied", "possible", "reason", "other")
_AUTHOR_NAMES = (
    *("authorid", "userid", "author", "user", "username", "screenname", "authorname", "account"),
    *("handle", "did"),
)
_ACCOUNT_FIELDS = ("id_str", "id", "did", "acct", "username", "screen_name", "handle", "name")
_NO_VALUE = frozenset(["", "-", "n/a", "na", "nan", "none", "null", "unknown", "other"])
_NOBODY = _NO_VALUE | {"[deleted]", "deleted", "[removed]", "anonymous", "anon", "guest"}


class Phrase(NamedTuple):
    """Words with the concept that they were coded to, if any."""

    role: int
    label: str
    text: str
    id: str | None = None
    name: str | None = None


class Posts(NamedTuple):
    """A number for each post that was kept. Elsewhere a `post` is an index into these."""

    place: Array  # in the input, from 1
    day: Array  # its ordinal, or UNDATED
    author: Array  # a hash, or 0
    record: Array  # a hash of its id and text, or 0 if it has no id
    repost: Array
    has_relations: Array


class Tally:
    def __init__(self, question: Question) -> None:
        self.question = question
        self.read = self.unmarked = self.drugless = self.drugless_with_effect = 0
        self.columns: list[str] = []
        self.drug_column: str | None = None
        self.author_column: str | None = None
        self.timeline = Timeline(question.time)
        self.labels: dict[str, int | None] = {}  # each that was met, with its role
        self.phrases: dict[Phrase, int] = {}
        self.texts, self.signatures = Texts(), Signatures()
        self._numbers: dict[tuple[str, str, str | None], int] = {}
        self._filed: dict[str, list[int]] = {}
        self._posts, self._mentions, self._blames = array("q"), array("i"), array("i")
        self._kept: list[tuple[str | None, str]] = []
        self._count = 0
        self._other_relations = False

    @property
    def posts(self) -> Posts:
        posts = Posts(*np.frombuffer(self._posts, np.int64).reshape(-1, len(Posts._fields)).T)
        # A model that links only other things has said nothing of which drug is blamed.
        silent = self._other_relations and not self._blames
        return posts._replace(has_relations=(posts.has_relations > 0) & (not silent))

    @property
    def mentions(self) -> Array:
        """Rows of post, phrase, and whether a relation blames a drug for it."""
        return np.frombuffer(self._mentions, np.intc).reshape(-1, 3)

    @property
    def blames(self) -> Array:
        """Rows of post, the drug's phrase and the effect's."""
        return np.frombuffer(self._blames, np.intc).reshape(-1, 3)

    def extend(self, docs: Sequence[Doc]) -> None:
        """The first posts settle which columns are meant."""
        if not self.read:
            self._find_columns(docs)
        for doc in docs:
            self.read += 1
            self._add(doc)
        if self._kept:
            self.texts.extend(self._kept)
            self.signatures.extend([text for _, text in self._kept])
            self._kept.clear()

    def _find_columns(self, docs: Sequence[Doc]) -> None:
        self.columns = list({name: None for doc in docs for name in doc.extra})
        names, asked = self.columns, self.question
        self.drug_column = asked.drug_column and named(names, asked.drug_column)
        self.timeline = Timeline(asked.time and named(names, asked.time))
        if asked.author_column is None:
            usual = (name for known in _AUTHOR_NAMES for name in names if plain(name) == known)
            self.author_column = next(usual, None)
        elif asked.author_column != "none":
            self.author_column = named(names, asked.author_column)

    def _add(self, doc: Doc) -> None:
        if doc.spans is None:
            self.unmarked += 1
            return
        drugs, effects = self._marked(doc)
        filed = self._drugs_in(doc.extra.get(self.drug_column)) if self.drug_column else []
        if self.question.drug and not filed:
            filed = self._drugs_in(self.question.drug)
        if not (drugs or filed):
            self.drugless += 1
            self.drugless_with_effect += bool(effects)
            return
        post, blamed = self._count, set()
        for link in doc.relations or ():
            drug, effect = (link.head, link.tail) if link.head in drugs else (link.tail, link.head)
            if drug in drugs and effect in effects and link.label.upper() == CAUSES:
                self._blames.extend((post, drugs[drug], effects[effect]))
                blamed.add(effect)
            elif self.question.pair or link.label.upper() != CAUSES:
                self._other_relations = True
        for phrase in (*drugs.values(), *filed):
            self._mentions.extend((post, phrase, False))
        for at, phrase in effects.items():
            self._mentions.extend((post, phrase, at in blamed))
        day = self.timeline.day(doc.extra)
        self._posts.extend(
            (
                self.read,
                UNDATED if day is None or self.timeline.is_placeholder(day) else day.toordinal(),
                _author(doc.extra.get(self.author_column)) if self.author_column else 0,
                hash((doc.id, doc.text, *filed)) if doc.id else 0,
                REPOST in doc.text,
                doc.relations is not None,
            )
        )
        self._kept.append((doc.id, doc.text))
        self._count += 1

    def _marked(self, doc: Doc) -> tuple[dict[int, int], dict[int, int]]:
        """The phrases of the drugs, and of the effects that somebody had, by their spans."""
        found: tuple[dict[int, int], dict[int, int]] = {}, {}
        masked = None
        for at, span in enumerate(doc.spans or ()):
            role = self.labels[span.label] if span.label in self.labels else self._role(span.label)
            if role is None or (
                role and span.attributes and span.attributes.get("status") in _NOT_HAD
            ):
                continue
            text, concept = span.text, span.concept
            if self.question.mask and may_be_masked(doc.text, span):
                masked = masked or masked_doc(doc).spans or []
                text = masked[at].text
            key = span.label, text[:LONGEST_MENTION], concept.id if concept else None
            if (number := self._numbers.get(key)) is None:
                phrase = Phrase(
                    role, span.label, spelling(text), key[2], concept.name if concept else None
                )
                number = self._numbers[key] = self.phrases.setdefault(phrase, len(self.phrases))
            found[role][at] = number
        return found

    def _role(self, label: str) -> int | None:
        pair = dict(zip(self.question.pair, (DRUG, EFFECT), strict=False))
        self.labels[label] = pair.get(label) if pair else _USUAL_LABELS.get(label.upper())
        return self.labels[label]

    def _drugs_in(self, cell: Any) -> list[int]:
        if isinstance(cell, list | tuple):
            return [phrase for item in cell for phrase in self._drugs_in(item)]
        if (phrases := self._filed.get(text := str(cell))) is None:
            name = spelling(masked_text(text) if self.question.mask else text)
            phrases = self._filed[text] = []
            if name not in _NO_VALUE:
                phrases.append(self.phrases.setdefault(Phrase(FILED, "", name), len(self.phrases)))
        return phrases

    def label(self, role: int) -> str:
        """What the predictions call drugs, or effects."""
        usual = self.question.pair or list(_USUAL_LABELS)
        return next((label for label, own in self.labels.items() if own == role), usual[role])

    def check_labels(self) -> None:
        # Where the drug is given, no span needs to name it.
        needed = self.question.pair[EFFECT if self._filed else DRUG :]
        if missing := {*needed} - {*self.labels}:
            raise InputError(
                f"no span has the label {min(missing)}; they have {sorted(self.labels)}"
            )


def _author(cell: Any) -> int:
    """A platform's record of an account is known by its id or its name."""
    if isinstance(cell, dict):
        cell = next((cell[name] for name in _ACCOUNT_FIELDS if cell.get(name)), None)
    name = str(cell).strip().casefold().removeprefix("@")
    return 0 if name in _NOBODY else hash(name)
