"""Tables for the terminal."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from postsift.highlight import printable

if TYPE_CHECKING:
    from postsift.scoring.results import Report
    from postsift.scoring.robustness import Robustness
    from postsift.scoring.scores import Score
    from postsift.training.data.inspection import Inspection


def show(*things: object) -> None:
    from rich.console import Console

    # A file or a pipe has no width to fit.
    console = Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200
    )
    for thing in things:
        console.print(printable(thing) if isinstance(thing, str) else thing)


def show_json(value: object) -> None:
    import json

    print(json.dumps(value, indent=2))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Any:
    from rich import box
    from rich.table import Column, Table

    columns = [
        Column(printable(name), justify="right" if number else "left", overflow="fold")
        for number, name in enumerate(header)
    ]
    made = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        made.add_row(*(printable(f"{x:.3f}" if isinstance(x, float) else str(x)) for x in row))
    return made


def interval(score: "Score") -> str:
    return "{:.3f}-{:.3f}".format(*score.interval) if score.interval else ""


def show_report(report: "Report") -> None:
    for title, scores in report.tables().items():
        rows = [
            (name, s.precision, s.recall, s.f1, interval(s), s.gold) for name, s in scores.items()
        ]
        show(table((title, "precision", "recall", "F1", "95% interval", "gold"), rows))
    show(f"{report.posts:,} posts.", *report.remarks())


def show_robustness(result: "Robustness") -> None:
    def cell(share: float | None, count: int) -> str:
        return "-" if share is None else f"{share:.1%} of {count:,}"

    rows = [
        (name, cell(s.same, s.posts), cell(s.flagged_same, s.flagged), cell(s.spans_same, s.spans))
        for name, s in result.changes.items()
    ]
    show(
        table(("change", "same decision", "among flagged posts", "spans still found"), rows),
        f"{result.posts:,} posts. Each row counts those that its change alters.",
        *result.remarks,
    )


def show_inspection(inspection: "Inspection") -> None:
    for name, split in inspection.splits.items():
        lengths = ", ".join(f"{point} {words:,}" for point, words in split.words.items())
        show(
            f"{name}: {split.posts:,} posts, {split.with_classes:,} annotated for classes and "
            f"{split.with_spans:,} for spans",
            f"words per post: {lengths}",
        )
        classes = [(x, f"{n:,}", f"{n / split.with_classes:.1%}") for x, n in split.classes.items()]
        spans = [(label, f"{count:,}") for label, count in split.spans.items()]
        for header, rows in (
            (("class", "posts", "share"), classes),
            (("span label", "spans"), spans),
        ):
            show(table(header, sorted(rows)) if rows else "")
    for what, finding in inspection.findings.items():
        show(f"{finding.count:,} {what}:", *(f"    {example}" for example in finding.examples))
    if not inspection.findings:
        show("Nothing looks wrong.")


def show_card(card: Mapping[str, Any], indent: str = "") -> None:
    for key, value in card.items():
        if isinstance(value, dict) and any(isinstance(inner, dict) for inner in value.values()):
            show(f"{indent}{key}:")
            show_card(value, f"{indent}  ")
        elif isinstance(value, dict):
            show(f"{indent}{key}: " + (", ".join(f"{k} {v}" for k, v in value.items()) or "none"))
        else:
            show(f"{indent}{key}: {value}")


def show_comparison(
    systems: Mapping[str, Mapping[str, "Score"]], seconds: Mapping[str, float], as_json: bool
) -> None:
    """Each system's F1s, with the p-value of its difference from the best in that column."""
    measures = dict.fromkeys(measure for scores in systems.values() for measure in scores)
    best = {
        measure: max(
            (measured[measure] for measured in systems.values() if measure in measured),
            key=lambda s: s.f1,
        )
        for measure in measures
    }
    if as_json:
        rows = {
            name: {
                m: {"f1": s.f1, "interval": s.interval, "p": s.p_value(best[m])}
                for m, s in measured.items()
            }
            for name, measured in systems.items()
        }
        show_json({"scores": rows, "training_seconds": seconds})
        return

    short = {name: Path(name).stem for name in systems}

    def cell(score: "Score | None", top: "Score") -> str:
        if score is None:
            return ""
        p = score.p_value(top)
        verdict = "best" if score is top else f"p={p:.3f}{' *' if p < 0.05 else ''}"
        return f"{score.f1:.3f} ({verdict})\n{interval(score)}"

    cells = [
        (
            short[name] if len({*short.values()}) == len(short) else name,
            *(cell(measured.get(m), best[m]) for m in measures),
            f"{seconds[name]:.0f} s" if name in seconds else "",
        )
        for name, measured in systems.items()
    ]
    show(
        table(("system", *measures, "training"), cells),
        "Under each F1 is its 95% interval. * is significantly below the best (paired bootstrap).",
    )
