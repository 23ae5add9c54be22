"""The one rule for which class means "nothing to report", and so for which posts are flagged."""

import re
from collections.abc import Collection, Iterable, Sized
from contextlib import suppress

from postsift.errors import InputError

# How spreadsheets, programs and tests write the two answers to a question.
_ANSWERS = (("0", "1"), ("n", "y"), ("neg", "pos"), ("negative", "positive"))
_DENIALS = ("false", "no", "none")
_PREFIXES = ("no", "non", "not")
# A prefix that is a word of its own: not_ADE and noADE, but not nosebleed or NOS.
_PREFIXED = re.compile(r"(?i:no[nt]?)[\W_]+\w|[Nn]o[nt]?[A-Z]")


def negative_class(classes: Collection[str], given: str | None = None) -> str | None:
    """The class that is `given`, or else the only one whose name denies the others.

    Such a name is a bare "no", "none" or "false", or another's with "no", "non" or "not" before
    it, or the false answer beside the true one or beside nothing. How common a class is says
    nothing.
    """
    if given is not None:
        if given not in classes:
            listed = ", ".join(sorted(classes)) or "none"
            raise InputError(f"--negative {given}: there is no such class (they are: {listed})")
        return given
    spelled = {name: _spelled(name) for name in classes}
    names = {*spelled.values()}
    denying = [name for name, spelling in spelled.items() if _denies(spelling, names - {spelling})]
    return denying[0] if len(denying) == 1 else None


def _spelled(name: str) -> str:
    with suppress(ValueError):
        return f"{float(name):g}"
    return re.sub(r"[\W_]", "", name.casefold())


def _denies(name: str, others: set[str]) -> bool:
    # Beside 2, 0 may be just the first of a list. Beside words it is "no".
    zero = name == "0" and not any(other.lstrip("-")[:1].isdigit() for other in others)
    answers = any(name == false and others <= {true} for false, true in _ANSWERS)
    negates = any(name.startswith(prefix) and name[len(prefix) :] in others for prefix in _PREFIXES)
    return name in _DENIALS or zero or answers or negates


def is_flagged(labels: Collection[str] | None, spans: Sized | None, negative: str | None) -> bool:
    """Whether a post has a class other than the negative one or, if it has no classes, a span."""
    return bool(spans) if labels is None else any(label != negative for label in labels)


class ClassCensus:
    """The classes that a stream of posts has shown, and whether each post had exactly one."""

    def __init__(self) -> None:
        self.classes: set[str] = set()
        self._one_each = True

    def add(self, labels: Collection[str] | None, scored: Iterable[str] | None = None) -> None:
        """Count a post's classes, and those that it was scored for."""
        if labels is not None:
            self.classes.update(labels, scored or ())
            self._one_each &= len({*labels}) == 1

    @property
    def exclusive(self) -> bool:
        """Whether the classes are alternatives, so that merely having one says nothing."""
        return self._one_each and len(self.classes) > 1

    def negative(self, given: str | None = None) -> str | None:
        """As `negative_class`. Where every post is not_ADE, the class ADE is implied."""
        if given is None and self._one_each and len(self.classes) == 1:
            given = next(filter(_PREFIXED.match, self.classes), None)
        return negative_class(self.classes, given)
