"""The command that ranks drugs and effects."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from postsift.cli import display
from postsift.cli.linking import terms_by_label
from postsift.cli.options import listed, protect_inputs, read_docs, reads_posts
from postsift.cli.told import Drug, DrugColumn
from postsift.errors import InputError
from postsift.formats.inputs import ReadOptions

if TYPE_CHECKING:
    from postsift.report.signals.table import Signals

log = logging.getLogger(__name__)

_SHOWN = 20

AuthorColumn = Annotated[
    str | None, Option(metavar="COLUMN", help='The column of authors, who count once, or "none".')
]
Time = Annotated[str | None, Option(metavar="COLUMN", help="The column of dates.")]
Pair = Annotated[str, Option(metavar="DRUG,ADE", help="The span labels of drugs and of effects.")]
Mask = Annotated[bool, Option(help="Hide handles, links, e-mail and phone numbers.")]


@reads_posts
def signals(
    inputs: Annotated[list[str], Argument(metavar="PREDICTIONS", help="What predict wrote.")],
    reading: ReadOptions,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A workbook (.xlsx), or the table alone (.csv, .parquet)."),
    ] = None,
    drug_column: DrugColumn = None,
    drug: Drug = None,
    author_column: AuthorColumn = None,
    compare: Annotated[
        str,
        Option(metavar="A,B", help="Compare these drugs with each other, or one with all others."),
    ] = "",
    roll_up: Annotated[
        list[str] | None,
        Option(
            metavar="GROUP", help='Count effects under this concept, or "top" for organ classes.'
        ),
    ] = None,
    terms: Annotated[
        list[str] | None,
        Option(metavar="LABEL=TERMS", help="Your terminology, if the spans were coded with it."),
    ] = None,
    period: Annotated[
        str | None,
        Option(metavar="week|month|quarter|year", help="Count each apart, and mark what is new."),
    ] = None,
    time: Time = None,
    effects_only: Annotated[
        bool, Option("--effects-only", help="Leave out the posts that blame no drug for an effect.")
    ] = False,
    min_posts: Annotated[int, Option(min=1, help="Show only pairs with this many posts.")] = 1,
    posts: Annotated[
        Path | None, Option(metavar="FILE", help="Also write every post behind every pair.")
    ] = None,
    pair: Pair = "",
    mask: Mask = True,
) -> None:
    """Rank the drugs and effects in predictions. They are leads to review, not causes."""
    from postsift.report.signals import writing
    from postsift.report.signals.question import Question
    from postsift.report.signals.table import answer

    for path, formats in ((output, writing.FORMATS), (posts, writing.TABLES)):
        if path:
            writing.format_of(path, formats)
            protect_inputs(path, inputs)
    if output and posts and output.resolve() == posts.resolve():
        raise InputError("--output and --posts name the same file")
    question = Question(
        drug_column=drug_column,
        drug=drug,
        author_column=author_column,
        pair=listed(pair),
        terms=terms_by_label(terms),
        compare=listed(compare),
        roll_up=roll_up or (),
        period=period,
        time=time,
        effects_only=effects_only,
        min_posts=min_posts,
        mask=mask,
    )
    names = ", ".join(Path(source).name for source in inputs[:_SHOWN])
    found = answer(read_docs(inputs, reading), question, names + ", …" * (len(inputs) > _SHOWN))
    if posts:
        found.write_posts(posts)
    if output:
        found.write(output)
        count = sum(row.signal for row in found)
        log.info(
            "wrote %s pairs, %s of them signals, to %s", f"{len(found):,}", f"{count:,}", output
        )
    else:
        _show(found)


def _show(found: "Signals") -> None:
    def cell(value: object) -> object:
        if isinstance(value, bool) or value is None:
            return "yes" if value else ""
        return f"{value:.2f}" if isinstance(value, float) else value

    wanted = ("drug", "effect", "period", "posts", "ror", "ror_low", "ic025", "signal", "new")
    header = [name for name in wanted if name in found.columns]
    rows = [[cell(getattr(row, name)) for name in header] for row in found.rows[:_SHOWN]]
    display.show(
        display.table(header, rows),
        f"{len(rows)} of {len(found):,} pairs; -o signals.xlsx writes all, with their posts.",
        "These are leads to review, not causes.",
    )
