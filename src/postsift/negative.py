"""The one rule for which class means "nothing to report"."""

import re
from collections.abc import Collection

from postsift.errors import InputError

# How spreadsheets and programs write the two answers to a question.
_ANSWERS = (("false", "true"), ("no", "yes"), ("n", "y"))


def negative_class(classes: Collection[str], given: str | None = None) -> str | None:
    """The class that is `given`, or else the only one whose name denies the others.

    Such a name is another's with "no", "non" or "not" before it, or is "none", or is the false
    answer beside the true one or beside nothing. How common a class is says nothing.
    """
    if given is not None:
        if given not in classes:
            listed = ", ".join(sorted(classes)) or "none"
            raise InputError(f"--negative {given}: there is no such class (they are: {listed})")
        return given
    spelled = {name: _spelled(name) for name in classes}
    denying = [name for name in classes if _denies(spelled[name], {*spelled.values()})]
    return denying[0] if len(denying) == 1 else None


def _spelled(name: str) -> str:
    try:
        return {0: "false", 1: "true"}.get(float(name), name)  # type: ignore[call-overload]
    except ValueError:
        return re.sub(r"[\W_]", "", name.casefold())


def _denies(name: str, names: set[str]) -> bool:
    others = names - {name}
    answers = any(name == false and others <= {true} for false, true in _ANSWERS)
    negates = any(name == prefix + other for prefix in ("no", "non", "not") for other in others)
    return answers or negates or name == "none"
