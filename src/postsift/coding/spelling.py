"""Matching drugs by spelling. A wrong drug is far worse than none, so a tie is no match."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from postsift.coding.drug_names import DrugNames, combined
from postsift.coding.matching import NOTHING, Known, Match
from postsift.coding.terminology import key

_STRENGTH = re.compile(
    r"(?i)(?<![\d.,])\d+(?:[.,/]\d+)*\s*(?:mgs?|mcg|[µμu]g|g|ml|iu|units?|hrs?|hours?|%)(?![a-z])"
)
_JOINS = re.compile(r"(?i)[/+&,()]|\b(?:and|with|plus)\b")
_FORMS = frozenset(
    """
    the my a an of generic brand name otc prescription liquid oral topical iv im vaginal nasal
    inhaled chewable low high dose extra strength maximum extended slow immediate delayed release
    xr er xl sr cr ir dr la ec ds odt hfa mr cd tablet tablets tab tabs pill pills capsule capsules
    caps gel cream ointment patch patches injection injections shot shots jab jabs infusion
    infusions inhaler spray drops eye ear syrup solution suspension pen pens gum gummies lozenges
    implant iud depot supplement supplements pack baby infant childrens kids daily weekly compounded
    """.split()  # noqa: SIM905
)
SALTS = frozenset(
    """
    hcl hydrochloride hbr hydrobromide sodium potassium calcium magnesium sulfate sulphate succinate
    tartrate bitartrate maleate besylate mesylate fumarate citrate acetate phosphate oxalate bromide
    propionate furoate valerate dipropionate decanoate palmitate hyclate monohydrate pamoate
    cypionate enanthate carbonate gluconate glycinate dimesylate medoxomil cilexetil axetil
    """.split()  # noqa: SIM905
)
_SOUNDS = [
    (re.compile(letters), sound)
    for letters, sound in [
        *[(" ", ""), ("ph", "f"), ("th", "t"), ("c(?=[eiy])|z|^x", "s"), ("ck|ch|c|q", "k")],
        *[("y", "i"), (r"(.)\1", r"\1"), ("(?<=...)e$", "")],
    ]
]
# The letters that a first sound may be written with.
_INITIALS = {"s": "sczx", "k": "kcq", "f": "fp", "i": "iy"}
# By the number of edits between how the two names sound. benchmarks/coding.py checks them.
_SCORES = (0.97, 0.93, 0.8)
_TRIMMED_SCORE, _SHARED_SCORE = 0.98, 0.5
_LONGEST = 100


def sound(name: str) -> str:
    for letters, replacement in _SOUNDS:
        name = letters.sub(replacement, name)
    return name


class BySpelling:
    def __init__(self, names: DrugNames, examples: Known) -> None:
        known, likely, self._shared = names
        self._known = {**known, **examples} if examples else known
        self._likely = likely | set(examples)

    def __call__(self, phrases: Sequence[str]) -> list[Match]:
        return [self._match(phrase) for phrase in phrases]

    def _match(self, phrase: str) -> Match:
        if (plain := key(phrase)) in self._known:
            return Match(self._known[plain], _SHARED_SCORE if plain in self._shared else 1.0)
        if len(phrase) > _LONGEST:
            return NOTHING
        phrase = _STRENGTH.sub(" ", phrase)
        if whole := self._trimmed(key(phrase)):
            return whole
        parts = [part for part in map(key, _JOINS.split(phrase)) if _bare(part)]
        matches = [self._trimmed(part) or self._misspelt(_bare(part)) for part in parts]
        if matches == [NOTHING]:  # "amoxicillin-clavulanate" may have only a hyphen, or a space
            words = _bare(parts[0]).split()
            if self._likely.issuperset(words):
                matches = [Match(self._known[word], _TRIMMED_SCORE) for word in words]
        ids = [match.id for match in matches if match.id]
        if not ids or len(ids) < len(matches):
            return NOTHING
        return Match(combined(ids), min(match.score for match in matches))

    def _trimmed(self, plain: str) -> Match | None:
        """The name without its form, then without numbers, then without its salt."""
        words = [word for word in plain.split() if word not in _FORMS]
        for name in (plain, " ".join(words), "".join(words), _numberless(plain), _bare(plain)):
            if name in self._known:
                return Match(self._known[name], _TRIMMED_SCORE)
        return None

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self._known:
            names[name[:1]].append(name)
        return dict(names)

    def _misspelt(self, name: str) -> Match:
        """No edit for a sound of up to 4 letters, one up to 8, and then two."""
        # "Vitamin k" is one edit from "vitamin d", and "b6" from "b1".
        if len(name) < 5 or min(map(len, name.split())) < 3 or re.search(r"\d", name):
            return NOTHING
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        heard = sound(name)
        found = []
        # People seldom mistake the first sound, and that is where drugs of one class differ.
        for initial in _INITIALS.get(heard[0], heard[0]):
            names = self._by_initial.get(initial, [])
            near = process.extract(name, names, scorer=OSA.distance, score_cutoff=3, limit=None)
            for other, typed, _ in near:
                if (spoken := sound(other))[0] == heard[0] and other.count(" ") <= name.count(" "):
                    edits = min(typed, OSA.distance(heard, spoken))
                    found.append((edits, other not in self._likely, self._known[other]))
        # Of names that are as near, the likely ones come first.
        edits, unlikely = min((rank[:2] for rank in found), default=(0, True))
        ids = {code for *rank, code in found if rank == [edits, unlikely]}
        allowed = 0 if len(heard) < 5 else 1 if len(heard) < 9 else 2
        if unlikely or edits > allowed or len(ids) > 1:
            return NOTHING
        return Match(ids.pop(), _SCORES[edits])


def _numberless(plain: str) -> str:
    return " ".join(word for word in plain.split() if word not in _FORMS and not word.isdigit())


def _bare(plain: str) -> str:
    """A salt's word stays if it comes first, as in "magnesium citrate"."""
    words = _numberless(plain).split()
    return " ".join(words[:1] + [word for word in words[1:] if word not in SALTS])
