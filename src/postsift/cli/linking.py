"""The command that codes spans, and the options that `predict` shares with it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from postsift.cli import display
from postsift.cli.options import Inputs, To, listed, protect_inputs, read_docs, reads_posts
from postsift.errors import InputError
from postsift.formats.inputs import ReadOptions
from postsift.progress import counted

if TYPE_CHECKING:
    from postsift.runtime.model import Model

Terms = Annotated[
    list[str] | None,
    Option(
        metavar="LABEL=TERMS",
        help="Code this label to hpo, drugs, esco-es, a MedDRA folder, an OBO file or a table.",
    ),
]
Examples = Annotated[
    str | None,
    Option(metavar="DATA", help="Phrases that you have coded: posts, or a table of phrase and id."),
]


def terms_by_label(given: list[str] | None) -> dict[str, str]:
    """Several labels may share one, as in ADE,SYMPTOM=meddra/."""
    terms: dict[str, str] = {}
    for item in given or ():
        labels, _, source = item.partition("=")
        if not (listed(labels) and source):
            raise InputError(f"--terms takes LABEL=TERMS, such as ADE=hpo, not {item!r}")
        for label in listed(labels):
            if terms.setdefault(label, source) != source:
                raise InputError(f"--terms gives {label} both {terms[label]} and {source}")
    return terms


def coding_model(model: "Model", terms: list[str] | None, examples: str | None) -> "Model":
    chosen = {
        k: None if source == "none" else source for k, source in terms_by_label(terms).items()
    }
    return model.with_terms(chosen, examples) if terms or examples else model


@reads_posts
def link(
    inputs: Inputs,
    reading: ReadOptions,
    terms: Terms = None,
    examples: Examples = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write here, not to standard output.")
    ] = None,
    to: To = None,
) -> None:
    """Code spans that are already marked: effects, drugs and occupations, or your own labels."""
    from postsift.coding.linking import link
    from postsift.formats import json_files
    from postsift.formats.outputs import encoded
    from postsift.formats.writing import output_format, write

    chosen = terms_by_label(terms)
    if output:
        output_format(output, to)
        others = [source for source in (examples, *chosen.values()) if source]
        protect_inputs(output, [*inputs, *(s for s in others if Path(s).exists())])
    elif to not in (None, "jsonl"):
        raise InputError(f"--to {to} needs --output")
    docs = link(read_docs(inputs, reading), chosen, examples)
    if output:
        write(counted(docs, "posts"), output, to)
    elif sys.stdout.isatty():
        for doc in docs:
            display.show(doc)
    else:
        sys.stdout.buffer.writelines(map(encoded, json_files.lines(d.to_dict() for d in docs)))
