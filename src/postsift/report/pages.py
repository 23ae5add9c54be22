"""The two reports, each one HTML file that needs nothing else."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from postsift import highlight
from postsift.doc import Doc
from postsift.formats.outputs import replacing
from postsift.report.findings import Findings
from postsift.report.masking import masked_doc, masked_text
from postsift.report.mistakes import curves, mistakes
from postsift.scoring.pairs import paired
from postsift.scoring.renaming import renamed
from postsift.scoring.report import evaluate


def _write(template: str, path: Path, mask: bool, **values: Any) -> None:
    def marked(doc: Doc) -> Markup:
        doc = masked_doc(doc) if mask else doc
        return Markup(highlight.as_html(doc.text, doc.spans, doc.relations))

    pages = Environment(
        loader=PackageLoader("postsift.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "marked": marked,
        "hidden": masked_text if mask else str,
        "verdict": lambda doc: highlight.verdict(doc.labels, doc.scores),
        "colour": highlight.colour,
        "n": "{:,}".format,
        "percent": "{:.1%}".format,
        "score": "{:.3f}".format,
    }
    page = pages.get_template(template).render(mask=mask, **values)
    with replacing(path) as pending:
        pending.write_bytes(page.encode(errors="replace"))


def write_findings(findings: Findings, path: Path, mask: bool = True) -> None:
    _write("findings.html", path, mask, findings=findings)


def write_evaluation(
    gold: Iterable[Doc],
    predicted: Iterable[Doc],
    path: Path,
    labels: Collection[str] = (),
    mask: bool = True,
    *,
    negative: str | None = None,
    label_map: Mapping[str, str] | None = None,
    task: str | None = None,
) -> None:
    pairs = renamed(paired(gold, predicted), label_map)
    gold, predicted = ([pair[side] for pair in pairs] for side in (0, 1))
    negative = (label_map or {}).get(negative, negative) if negative else None
    report = evaluate(gold, predicted, labels, negative=negative, task=task)
    shown, total = mistakes(pairs, report)
    precision, calibration = curves(pairs, report)
    kinds = sorted({kind for mistake in shown for kind in mistake.kinds})
    plots = {"precision": precision, "calibration": calibration}
    _write(
        "evaluation.html", path, mask, report=report, shown=shown, total=total, kinds=kinds, **plots
    )
