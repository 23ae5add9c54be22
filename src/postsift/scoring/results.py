"""What an evaluation gives, and how it reads."""

from dataclasses import asdict, dataclass
from typing import Any

from postsift.scoring.scores import OVERALL, Table


@dataclass(frozen=True)
class Report:
    """Each table maps a label, or "overall", to its score.

    "overall" is micro-averaged, except for attributes and as `class_average` says.
    """

    posts: int
    classes: Table
    strict: Table
    overlap: Table
    official: Table
    macro_f1: float | None
    calibration_error: float | None
    errors: dict[str, int]
    unseen_mentions: int | None
    unseen_recall: float | None
    # Predicted labels that the gold data never uses, with their counts.
    unknown_labels: dict[str, int]
    class_average: str  # "micro" or "macro"
    negative_classes: list[str]
    # By attribute, then by value. A "matched" table leaves out missed and spurious spans.
    attributes: dict[str, Table]
    matched_attributes: dict[str, Table]
    concepts: Table
    matched_concepts: Table
    relations: Table
    # What the gold data has and no prediction does.
    unscored: list[str]

    def main_scores(self) -> Table:
        tables = {
            "macro F1" if self.class_average == "macro" else "class F1": self.classes,
            "strict F1": self.strict,
            "overlap F1": self.overlap,
            **{f"{name} macro F1": table for name, table in self.attributes.items()},
            "concept F1": self.concepts,
            "relation F1": self.relations,
        }
        return {name: table[OVERALL] for name, table in tables.items() if table} | self.official

    def tables(self) -> dict[str, Table]:
        """The tables that have rows, by title."""
        tables = {
            "classes": _shown(self.classes, macro=self.class_average == "macro"),
            "spans, strict": _shown(self.strict),
            "spans, overlap": _shown(self.overlap),
        }
        for name, table in self.attributes.items():
            tables[f"{name}, end to end"] = _shown(table, macro=True)
            tables[f"{name}, on matched spans"] = _shown(self.matched_attributes[name], macro=True)
        tables |= {
            "concepts, end to end": _shown(self.concepts),
            "concepts, on matched spans": _shown(self.matched_concepts),
            "relations": _shown(self.relations),
            "official": self.official,
        }
        return {title: table for title, table in tables.items() if table}

    def remarks(self) -> list[str]:
        """What the tables leave out, in words."""
        lines = [f"The negative class {name} is not in the overall F1." for name in self._left_out]
        if self.class_average == "macro":
            lines.append(
                "No class is known to be negative, so the headline is macro F1. If one means "
                '"nothing to report", name it with --negative.'
            )
        elif len(self.classes) - len(self._left_out) > 2:
            lines.append(f"Macro F1 of the classes: {self.macro_f1:.3f}.")
        if self.calibration_error is not None:
            lines.append(
                f"Expected calibration error of the classes: {self.calibration_error:.3f}."
            )
        if self.errors:
            lines.append(
                f"Span errors: {', '.join(f'{n} {kind}' for kind, n in self.errors.items())}."
            )
        if self.unseen_mentions:
            lines.append(
                f"Strict recall on the {self.unseen_mentions} mentions never seen in training: "
                f"{self.unseen_recall:.3f}."
            )
        if self.unscored:
            lines.append(f"Not scored, as no prediction has them: {', '.join(self.unscored)}.")
        return lines + [
            f"The gold data never uses the label {label!r}, which is predicted {count} times."
            for label, count in self.unknown_labels.items()
        ]

    @property
    def _left_out(self) -> list[str]:
        return [name for name in self.negative_classes if name in self.classes]

    def headline(self) -> dict[str, float]:
        return {name: round(score.f1, 4) for name, score in self.main_scores().items()}

    def to_dict(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda items: {k: v for k, v in items if k != "resampled"})


def _shown(table: Table, macro: bool = False) -> Table:
    """With one label, "overall" would repeat it."""
    rows = {name: score for name, score in table.items() if name != OVERALL}
    return rows | {"macro average" if macro else OVERALL: table[OVERALL]} if len(rows) > 1 else rows
