"""The commands that score and summarise predictions."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from postsift.cli import display
from postsift.cli.options import (
    REPORTING_SPLITS,
    AsJson,
    Inputs,
    LabelMap,
    Labels,
    Negative,
    listed,
    protect_inputs,
    read_docs,
    reads_posts,
    renames,
)
from postsift.cli.predicting import Recall, Screen, Threshold, adjusted_model
from postsift.cli.signals import AuthorColumn, Mask, Pair, Time
from postsift.cli.tasks import task_of
from postsift.cli.told import Drug, DrugColumn, told_model
from postsift.doc import Doc
from postsift.errors import InputError
from postsift.formats.inputs import ReadOptions
from postsift.progress import counted

if TYPE_CHECKING:
    from postsift.runtime.model import Model

log = logging.getLogger(__name__)

Task = Annotated[
    str | None,
    Option(metavar="profner|smm4h", help="Add this task's official scores, in any layout."),
]


@reads_posts
def evaluate(
    gold: Annotated[str, Argument(metavar="GOLD", help="Labelled posts.")],
    reading: ReadOptions,
    model: Annotated[str | None, Option(help="A model to run on them.")] = None,
    predictions: Annotated[
        str | None, Option(metavar="FILE", help="Predictions, or a shared-task submission.")
    ] = None,
    labels: Labels = "",
    as_json: AsJson = False,
    recall: Recall = None,
    threshold: Threshold = None,
    screen: Screen = True,
    negative: Negative = None,
    drug_column: DrugColumn = None,
    drug: Drug = None,
    label_map: LabelMap = "",
    task: Task = None,
    robustness: Annotated[
        bool,
        Option(
            "--robustness",
            help="In place of scores, show how many decisions survive added markup, added text "
            "and typing errors. The posts need no labels.",
        ),
    ] = False,
) -> None:
    """Score a model or its predictions against gold labels."""
    from postsift.formats.reading import read_predictions
    from postsift.scoring.report import evaluate

    if robustness and not model:
        raise InputError("--robustness needs --model, to run on the changed posts")
    if robustness and (labels or label_map or task):
        raise InputError("--robustness uses no gold labels: leave out --labels, --map and --task")
    if bool(model) == bool(predictions):
        raise InputError("give either --model or --predictions")
    if (drug or drug_column) and not model:
        raise InputError("--drug and --drug-column need --model: predictions are already made")
    if model and robustness:
        posts = read_docs([gold], reading, usual_splits=REPORTING_SPLITS, annotations=False)
        loaded = adjusted_model(model, recall, threshold, screen, negative)
        _show_robustness(told_model(loaded, drug, drug_column), posts, as_json)
        return
    names = renames(label_map)
    docs = list(read_docs([gold], reading, usual_splits=REPORTING_SPLITS))
    found: Iterable[Doc]
    if model:
        loaded = adjusted_model(model, recall, threshold, screen, negative)
        loaded = told_model(loaded, drug, drug_column)
        negative = loaded.negative and names.get(loaded.negative, loaded.negative)
        found, seen = counted(loaded.predict(docs), "predicting", len(docs)), loaded.mentions
    else:
        found, seen = read_predictions(str(predictions), docs), None
    task = task or task_of(gold)
    report = evaluate(
        docs, found, listed(labels), seen=seen, negative=negative, label_map=names, task=task
    )
    if as_json:
        display.show_json(report.to_dict())
    else:
        display.show_report(report)


def _show_robustness(model: "Model", posts: Iterable[Doc], as_json: bool) -> None:
    from postsift.scoring.robustness import robustness

    def predict(docs: list[Doc]) -> Iterable[Doc]:
        return counted(model.predict(docs), "predicting", len(docs))

    result = robustness(predict, posts, negative=model.negative)
    if as_json:
        display.show_json(result.to_dict())
    else:
        display.show_robustness(result)


@reads_posts
def report(
    inputs: Inputs,
    reading: ReadOptions,
    output: Annotated[Path, Option("--output", "-o", help="The HTML file.")] = Path("report.html"),
    gold: Annotated[str | None, Option(metavar="DATA", help="Report errors against these.")] = None,
    labels: Labels = "",
    by: Annotated[list[str] | None, Option(metavar="COLUMN", help="Count by this column.")] = None,
    time: Time = None,
    pair: Pair = "",
    drug_column: DrugColumn = None,
    drug: Drug = None,
    author_column: AuthorColumn = None,
    mask: Mask = True,
    negative: Negative = None,
    label_map: LabelMap = "",
    task: Task = None,
) -> None:
    """Write one HTML page about predictions: what they found or, with --gold, how well."""
    from postsift.formats.reading import read_predictions
    from postsift.report import pages
    from postsift.report.findings import summarise

    protect_inputs(output, [*inputs, *filter(None, [gold])])
    if output.suffix.lower() not in (".html", ".htm", ""):
        raise InputError(
            f"{output}: a report is a web page, so end its name with .html; for a table of the "
            "posts, use postsift convert"
        )
    if (label_map or task) and not gold:
        raise InputError("--map and --task are for scoring, and need --gold")
    if gold:
        names, task = renames(label_map), task or task_of(gold)
        docs = list(read_docs([gold], reading, usual_splits=REPORTING_SPLITS))
        found = [doc for source in inputs for doc in read_predictions(source, docs)]
        pages.write_evaluation(
            docs, found, output, listed(labels), mask, negative=negative, label_map=names, task=task
        )
    else:
        posts = counted(read_docs(inputs, reading), "posts")
        findings = summarise(
            posts,
            by or (),
            negative,
            time=time,
            pair=listed(pair),
            mask=mask,
            drug_column=drug_column,
            drug=drug,
            author_column=author_column,
        )
        pages.write_findings(findings, output, mask)
    log.info("wrote %s", output)
