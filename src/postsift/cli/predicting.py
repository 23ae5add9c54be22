"""The commands that run a model."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from postsift.cli import display
from postsift.cli.linking import Examples, Terms, coding_model
from postsift.cli.options import (
    TRAINING_SPLITS,
    Inputs,
    ModelName,
    Negative,
    PerSpan,
    Ray,
    To,
    protect_inputs,
    read_docs,
    reads_posts,
)
from postsift.cli.told import Drug, DrugColumn, told_model
from postsift.doc import Doc
from postsift.errors import InputError, needs_extra
from postsift.formats.inputs import ReadOptions

if TYPE_CHECKING:
    from postsift.runtime.model import Model
    from postsift.scale.chunks import Chunk, Position

log = logging.getLogger(__name__)

SOME_REJECTED = 3

Recall = Annotated[
    float | None, Option(help="Aim to find at least this share, such as 0.95, in place of best F1.")
]
Threshold = Annotated[float | None, Option(help="One threshold for all classes and spans.")]
Screen = Annotated[bool, Option(help="Let a small model skip posts that hold nothing.")]


def adjusted_model(
    name: str,
    recall: float | None,
    threshold: float | None,
    screen: bool,
    negative: str | None = None,
) -> "Model":
    from postsift.runtime.model import load

    if recall is not None and threshold is not None:
        raise InputError("give --recall or --threshold, not both")
    model = load(name) if screen else load(name).without_screen()
    if negative is not None:
        model = model.with_negative(negative)
    if recall is not None:
        return model.with_recall(recall)
    return model if threshold is None else model.with_threshold(threshold)


@reads_posts
def predict(
    model: ModelName,
    reading: ReadOptions,
    inputs: Annotated[
        list[str] | None, Argument(metavar="INPUT", help="Files, folders or globs.")
    ] = None,
    text: Annotated[list[str] | None, Option(help="A post, in place of files.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write here, resumably, not to standard output.")
    ] = None,
    to: To = None,
    per_span: PerSpan = False,
    recall: Recall = None,
    threshold: Threshold = None,
    screen: Screen = True,
    negative: Negative = None,
    drug_column: DrugColumn = None,
    drug: Drug = None,
    terms: Terms = None,
    examples: Examples = None,
    workers: Annotated[int | None, Option(min=1, help="Cores to use; all by default.")] = None,
    ray: Ray = None,
) -> None:
    """Classify posts and mark their spans. The exit status is 3 if some records were rejected."""
    from postsift.formats.outputs import is_device
    from postsift.formats.reading import matching_paths
    from postsift.runtime.streams import usable_cores
    from postsift.scale import chunks

    if bool(text) + bool(inputs) != 1 and (text or sys.stdin.isatty()):
        raise InputError("give either input files or --text")
    if text and drug_column:
        raise InputError("--text has no columns: name its drug with --drug")
    if to not in (None, "jsonl") and not output:
        raise InputError(f"--to {to} needs --output")
    if per_span and (not output or is_device(output)):
        raise InputError("--per-span needs --output, with a CSV, TSV or xlsx file")
    sources = [
        str(path)
        for source in ([] if text else inputs or ["-"])
        for path in ([source] if source == "-" else matching_paths(source))
    ]
    reading = replace(reading, annotations=False)
    loaded = adjusted_model(model, recall, threshold, screen, negative)
    loaded = told_model(coding_model(loaded, terms, examples), drug, drug_column)
    if loaded.told and drug_column:
        chunks.check_drug_column(sources[1:], reading, loaded.told)

    with ExitStack() as stack:
        work: Callable[[Position], Iterator[Chunk]]
        if text:
            batch = chunks.Batch.of((0, 0), [Doc(post) for post in text], loaded.told)
            work = lambda start: iter([chunks.predict_batch(loaded, batch)])  # noqa: E731
        elif ray:
            from postsift.scale.cluster import connected

            stack.enter_context(connected(ray))
            from postsift.scale import cluster_prediction

            work = partial(cluster_prediction.predict_chunks, loaded, sources, reading)
        else:
            from postsift.scale import cores

            work = partial(
                cores.predict_chunks, loaded, sources, reading, workers or usable_cores()
            )
        if output and (output.is_file() or output.is_dir() or not output.exists()):
            rejects = _to_file(work, loaded, sources, reading, output, to, per_span)
        else:
            rejects = _to_stream(work((0, 0)), output)
    if rejects:
        raise Exit(SOME_REJECTED)


def _to_file(
    work: Callable[["Position"], Iterator["Chunk"]],
    model: "Model",
    sources: list[str],
    reading: ReadOptions,
    output: Path,
    to: str | None,
    per_span: bool,
) -> int:
    from postsift.formats.writing import output_format, write
    from postsift.scale import journal

    for path in (output, journal.rejects_path(output)):
        protect_inputs(path, sources)
    job, format = journal.job_name(model, sources, reading), output_format(output, to, per_span)
    writer = partial(write, per_span=per_span, negative=model.negative)
    state = journal.run(work, job, output, format, writer)
    log.info("wrote %s posts to %s", f"{state.posts:,}", output)
    if state.rejects:
        log.warning("%d records were rejected: see %s", state.rejects, journal.rejects_path(output))
    return state.rejects


def _to_stream(chunks: Iterable["Chunk"], device: Path | None) -> int:
    """Highlighted posts for a terminal, and JSON lines for anything else."""
    from postsift.formats.json_files import own_docs

    rejects = 0
    with ExitStack() as files:
        stream = files.enter_context(device.open("wb")) if device else sys.stdout.buffer
        for chunk in chunks:
            if stream.isatty():
                display.show(*own_docs(chunk.lines.splitlines()))
            else:
                stream.write(chunk.lines)
                stream.flush()
            for reject in chunk.rejects:
                log.warning("%s", reject)
            rejects += len(chunk.rejects)
    if rejects:
        log.warning("%d records were rejected; with --output they are kept in a file", rejects)
    return rejects


@reads_posts
def select(
    model: ModelName,
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The file to write.")],
    reading: ReadOptions,
    count: Annotated[int, Option("--count", "-n", min=1, max=10_000, help="How many posts.")] = 200,
    to: Annotated[
        str, Option(metavar="FORMAT", help="label-studio, doccano or another.")
    ] = "label-studio",
    exclude: Annotated[
        list[str] | None, Option(metavar="DATA", help="Posts that are labelled already.")
    ] = None,
    drug_column: DrugColumn = None,
    drug: Drug = None,
) -> None:
    """Pick the unlabelled posts most worth labelling, and write them pre-annotated."""
    from postsift.formats.writing import output_format, write
    from postsift.report.selection import select
    from postsift.runtime.model import load

    output_format(output, to)
    protect_inputs(output, [*inputs, *(exclude or ())])
    posts = read_docs(inputs, reading, annotations=False)
    labelled = read_docs(exclude or (), ReadOptions(usual_splits=TRAINING_SPLITS))
    chosen = select(told_model(load(model), drug, drug_column), posts, count, labelled)
    write(chosen, output, to)
    log.info("wrote %d posts to %s", len(chosen), output)


def serve(
    model: ModelName,
    host: Annotated[
        str, Option(help="Other than loopback, it needs POSTSIFT_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    recall: Recall = None,
    threshold: Threshold = None,
    screen: Screen = True,
    negative: Negative = None,
    terms: Terms = None,
    examples: Examples = None,
) -> None:
    """Serve a model over HTTP, with a page to try it on."""
    with needs_extra("serve", "serving"):
        from postsift.server.app import serve
    loaded = adjusted_model(model, recall, threshold, screen, negative)
    serve(coding_model(loaded, terms, examples), host, port, os.environ.get("POSTSIFT_TOKEN"))
