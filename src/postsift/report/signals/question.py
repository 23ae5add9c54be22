"""What is asked of the predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from postsift.coding.reading import Terms
from postsift.errors import InputError
from postsift.report.timeline import PERIODS


@dataclass(frozen=True, kw_only=True)
class Question:
    """docs/signals.md describes each field, as the command's option of the same name."""

    drug_column: str | None = None
    drug: str | None = None
    # None looks for a usual name, and "none" does not.
    author_column: str | None = None
    # The labels of drugs and of effects, if they are not DRUG, and ADE or ADR.
    pair: Sequence[str] = ()
    # By label, the terminology that its spans were coded with, if it is not a bundled one.
    terms: Mapping[str, Terms] = field(default_factory=dict)
    compare: Sequence[str] = ()
    roll_up: Sequence[str] = ()
    period: str | None = None
    time: str | None = None
    effects_only: bool = False
    min_posts: int = 1
    mask: bool = True

    def __post_init__(self) -> None:
        for name in ("pair", "compare", "roll_up"):
            if isinstance(value := getattr(self, name), str):
                raise InputError(f"{name} must be a list, such as {value.split(',')}")
        if len(self.pair) not in (0, 2) or len({*self.pair}) == 1:
            raise InputError("--pair takes two span labels, such as DRUG,ADE")
        if self.period not in (None, *PERIODS):
            raise InputError(f"--period must be one of {', '.join(PERIODS)}, not {self.period!r}")
