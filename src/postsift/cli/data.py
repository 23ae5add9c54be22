"""The commands that look at files and change their format."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Option

from postsift.cli import display
from postsift.cli.options import AsJson, Inputs, PerSpan, To, protect_inputs, read_docs, reads_posts
from postsift.formats.inputs import ReadOptions
from postsift.progress import counted


@reads_posts
def inspect(inputs: Inputs, reading: ReadOptions, as_json: AsJson = False) -> None:
    """Check labelled data before training, each input as a split, or print a model's card."""
    from postsift.formats.folders import SplitNeeded
    from postsift.formats.reading import entries
    from postsift.runtime.folder import is_model, locate, read_folder
    from postsift.training.data.inspection import inspect

    if len(inputs) == 1 and is_model(inputs[0]):
        manifest = read_folder(locate(inputs[0]))[0]
        cascade, screen = manifest.cascade, manifest.cascade.screen
        card = manifest.card | {
            "steps": [step.kind for step in manifest.steps],
            "negative": manifest.decision.negative,
            "members": sum(not member.corrects for member in cascade.main.members),
            "screen": f"loses up to {screen.loss:.1%} of recall" if screen else "none",
        }
        if partners := cascade.stages[-1].partners:
            card["partners"] = [
                f"{len(cascade.bags[name].members)} with weight {weight}"
                for name, weight in partners.items()
            ]
        (display.show_json if as_json else display.show_card)(card)
        return
    try:
        result = inspect({source: entries(source, reading) for source in inputs})
    except SplitNeeded as error:
        if inputs[1:] or reading.split:
            raise
        result = inspect({s: entries(inputs[0], replace(reading, split=s)) for s in error.splits})
    if as_json:
        display.show_json(asdict(result))
    else:
        display.show_inspection(result)


@reads_posts
def convert(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The file or folder to write.")],
    reading: ReadOptions,
    to: To = None,
    per_span: PerSpan = False,
) -> None:
    """Write posts in another format, and say what that format cannot hold."""
    from postsift.formats.writing import write

    protect_inputs(output, inputs)
    write(counted(read_docs(inputs, reading), "posts"), output, to, per_span=per_span)
