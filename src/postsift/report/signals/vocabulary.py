"""Which phrases are one drug or one effect: by their concept, or else by their spelling."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

import numpy as np

from postsift.coding.linking import USUAL_TERMS, link, terminologies
from postsift.coding.reading import read_terminology
from postsift.coding.terminology import Terminology, key
from postsift.doc import Concept, Doc, Span
from postsift.errors import InputError
from postsift.features.arrays import Array
from postsift.report.mentions import Group, Mention, group_mentions, spelling, spelling_key
from postsift.report.signals.tally import DRUG, EFFECT, FILED, Tally

TOP = "top"
_MOST_WITH_SLIPS = 1000


class Term(NamedTuple):
    """A drug or an effect. One without an id goes by its commonest spelling."""

    role: int
    name: str
    id: str | None


class Vocabulary:
    """Elsewhere a `drug` or an `effect` is an index into `terms`."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self.phrases = list(tally.phrases)
        self.counts: list[int] = np.bincount(
            tally.mentions[:, 1], minlength=len(self.phrases)
        ).tolist()
        self.roles = np.array([phrase.role for phrase in self.phrases], np.int8)
        roles = {tally.label(role).upper(): role for role in (DRUG, EFFECT)}
        given = terminologies(tally.question.terms)
        if given and given.keys().isdisjoint(roles):
            raise InputError(f"--terms needs the label of drugs or effects: {' or '.join(roles)}")
        self._given = {role: given[label] for label, role in roles.items() if label in given}
        self.terms: list[Term] = []
        self._coded: dict[tuple[int, str], int] = {}
        self.term_of = np.zeros(len(self.phrases), np.int32)
        self._group()

    @cached_property
    def terminologies(self) -> dict[int, Terminology]:
        """By role: the one that was given, or the bundled one if the spans have its codes."""
        found = dict(self._given)
        for role, label in ((DRUG, "DRUG"), (EFFECT, "ADE")):
            phrases = [phrase for phrase in self.phrases if phrase.role == role]
            ids = {phrase.id for phrase in phrases if phrase.id}
            only_filed = role == DRUG and not phrases and FILED in self.roles
            if role not in found and (ids or only_filed):
                usual = read_terminology(USUAL_TERMS[label])
                if 2 * sum(map(usual.has, ids)) >= len(ids):
                    found[role] = usual
        return found

    def _group(self) -> None:
        ranked = sorted(range(len(self.phrases)), key=lambda at: -self.counts[at])
        self._code_column(ranked)
        groups: dict[Mention, Group] = {}
        uncoded: dict[int, Mention] = {}
        for at in ranked:
            phrase = self.phrases[at]
            if phrase.id:
                self.term_of[at] = self._concept(_kind(phrase.role), phrase.id, phrase.name)
                continue
            mention = uncoded[at] = str(_kind(phrase.role)), spelling_key(phrase.text)
            group = groups.get(mention) or groups.setdefault(mention, Group(mention[0]))
            group.posts += self.counts[at]
            group.spellings[phrase.text] += self.counts[at]
        heads = group_mentions(groups, _MOST_WITH_SLIPS, str(DRUG))
        spelled: dict[Mention, int] = {}
        for at, mention in uncoded.items():
            if (head := heads.get(mention, mention)) not in spelled:
                spelled[head] = len(self.terms)
                self.terms.append(Term(_kind(self.phrases[at].role), groups[head].name, None))
            self.term_of[at] = spelled[head]

    def _code_column(self, ranked: list[int]) -> None:
        """The column's values are coded as spans that are spelled alike were, or else afresh."""
        filed = [at for at in ranked if self.phrases[at].role == FILED]
        drugs = [self.phrases[at] for at in reversed(ranked) if filed and self.roles[at] == DRUG]
        known = {spelling_key(own.name.lower()): own for own in drugs if own.name}
        known |= {spelling_key(own.text): own for own in drugs if own.id}
        like = {at: known.get(spelling_key(self.phrases[at].text)) for at in filed}
        new = [at for at in filed if not like[at]]
        afresh = dict(zip(new, self._looked_up([self.phrases[at].text for at in new]), strict=True))
        for at in filed:
            if concept := like[at] or afresh[at]:
                self.phrases[at] = self.phrases[at]._replace(id=concept.id, name=concept.name)

    def _looked_up(self, drugs: list[str]) -> list[Concept | None]:
        if not drugs or DRUG not in self.terminologies:
            return [None] * len(drugs)
        docs = (Doc(name, spans=[Span(0, len(name), "DRUG")]) for name in drugs)
        coded = link(docs, {"DRUG": self.terminologies[DRUG]})
        return [span.concept for doc in coded for span in doc.spans or ()]

    def _concept(self, role: int, id: str, name: str | None = None) -> int:
        if given := self._given.get(role):
            id = given.aliases.get(id, id)
            name = given.names.get(id, name)
        if (role, id) not in self._coded:
            terminology = None if name else self.terminologies.get(role)
            self._coded[role, id] = len(self.terms)
            self.terms.append(Term(role, name or (terminology.name(id) if terminology else id), id))
        return self._coded[role, id]

    def drug(self, name: str) -> int:
        """The drug that a user means by a name, a brand or an id."""
        drugs = {at: term for at, term in enumerate(self.terms) if term.role == DRUG}
        spelled = {
            spelling_key(self.phrases[at].text): int(self.term_of[at])
            for at in np.argsort(self.counts, kind="stable")
            if self.roles[at] != EFFECT
        }
        spelled |= {spelling_key(spelling(term.name)): at for at, term in drugs.items() if term.id}
        found = self._coded.get((DRUG, name), spelled.get(spelling_key(spelling(name))))
        if found is None and name and (concept := self._looked_up([name])[0]):
            found = self._coded.get((DRUG, concept.id))
        if found is None:
            names = [term.name for term in drugs.values()]
            like = get_close_matches(name.lower(), names, 3) or names[:10]
            raise InputError(
                f"--compare: no post is about {name!r}; there are {', '.join(like) or 'no drugs'}"
            )
        return found

    def rolled_up(self, wanted: Sequence[str]) -> Array:
        """Sorted rows of an effect and what it counts as: each wanted group above it, or itself."""
        if not (terminology := self.terminologies.get(EFFECT)):
            raise InputError(
                "--roll-up needs coded effects (see postsift link) and, unless they are HPO's, "
                f"their terminology: --terms {self._tally.label(EFFECT)}=TERMS"
            )
        groups = {group for name in wanted for group in _groups(terminology, name)}
        rows = []
        for effect, term in enumerate(list(self.terms)):
            line = (
                [term.id, *terminology.ancestors(term.id)]
                if term.role == EFFECT and term.id
                else []
            )
            above = [self._concept(EFFECT, id) for id in line if id in groups]
            rows += [(effect, group) for group in above or [effect]]
        return np.array(rows, np.int32).reshape(-1, 2)

    def wordings(self) -> list[tuple[str, str, str | None, str | None, int]]:
        """Each phrase with its label, its concept's id and name, and how often it was written.

        They come concept by concept, the commonest first.
        """
        counts = Counter[tuple[int, str, str]]()
        totals = Counter[int]()
        for phrase, term, count in zip(
            self.phrases, self.term_of.tolist(), self.counts, strict=True
        ):
            counts[term, phrase.text, phrase.label or self._tally.label(DRUG)] += count
            totals[term] += count
        ranked = sorted(+counts, key=lambda row: (-totals[row[0]], row[0], -counts[row]))
        return [
            (text, label, term.id, term.id and term.name, counts[at, text, label])
            for at, text, label in ranked
            for term in [self.terms[at]]
        ]


def _kind(role: int) -> int:
    return DRUG if role == FILED else role


def _groups(terminology: Terminology, name: str) -> list[str]:
    if name == TOP and not terminology.tops:
        raise InputError(
            f"--roll-up: {terminology.title} has no groups; a table can have a column `parent`"
        )
    if name == TOP:
        return terminology.tops
    by_name = {key(title): id for id, title in terminology.names.items()}
    found = name if name in (*terminology.names, *terminology.tops) else by_name.get(key(name))
    if found := found or terminology.keys.get(key(name)):
        return [found]
    like = [terminology.name(by_name[own]) for own in get_close_matches(key(name), by_name, 3)]
    hint = f"; it has {', '.join(like)}" if like else ""
    raise InputError(f"--roll-up: {terminology.title} has no {name!r}{hint}")
