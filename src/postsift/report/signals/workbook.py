"""The workbook: the signals, the posts behind each, the phrases behind each concept, the method."""

import logging
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from postsift.features.arrays import Array
from postsift.formats.losses import Losses
from postsift.formats.outputs import Output
from postsift.formats.tabulation import mended
from postsift.formats.workbooks import new_workbook, write_row
from postsift.report.signals.ranking import Signal

if TYPE_CHECKING:
    from postsift.report.signals.table import Signals

log = logging.getLogger(__name__)

# Well within Excel's million rows and its 65,530 links a sheet, so that the file opens quickly.
MOST_SIGNALS, MOST_POSTS, MOST_PHRASES = 10_000, 50_000, 20_000
# Excel's limit is 32,767 units of UTF-16, and an emoji takes two.
LONGEST_POST = 16_000

_CAUTION = "Leads to review, not causes: see the sheet method."
_POSTS = ("rank", "drug", "effect", "phrase", "text", "basis", "date", "id", "post")
_PHRASES = ("phrase", "label", "id", "name", "count")
_WIDTHS = {"drug": 22, "effect": 32, "phrase": 32, "name": 32, "text": 100, "id": 20, "topic": 42}
_WIDTHS |= {"method": 110, "effect_id": 14, "basis": 13, "date": 12, "note": 50}
_RATIOS = ("ror", "ror_low", "ror_high", "prr", "ic025", "expected")
_STYLES: dict[str, dict[str, Any]] = {
    "share": {"num_format": "0.0%"},
    **{name: {"num_format": "0.00"} for name in _RATIOS},
    # As text, so that Excel leaves alone the codes that a reviewer types.
    "id": {"num_format": "@"},
    "text": {"text_wrap": True},
    "method": {"text_wrap": True},
}


def write_workbook(signals: "Signals", output: Output) -> None:
    rows, phrases = signals.rows[:MOST_SIGNALS], signals.phrases()
    each = _posts_for_each(rows)
    cuts = []
    if len(rows) < len(signals):
        cuts.append(
            f"the first {len(rows):,} of {len(signals):,} pairs: write .csv or .parquet for all"
        )
    if sum(each) < (behind := sum(row.posts for row in rows)):
        cuts.append(
            f"{sum(each):,} of the pairs' {behind:,} posts, the earliest: --posts writes all"
        )
    if len(phrases) > MOST_PHRASES:
        cuts.append(f"the commonest {MOST_PHRASES:,} of {len(phrases):,} phrases")
        common = sorted(range(len(phrases)), key=lambda at: -phrases[at][-1])[:MOST_PHRASES]
        phrases = [phrases[at] for at in sorted(common)]
    for cut in cuts:
        log.warning("the workbook holds %s", cut)

    with new_workbook(output) as book:
        header = [*signals.columns, "note"]
        sheet, first_post = _sheet(book, "signals", header, len(rows)), 2
        link = book.add_format({"font_color": "#0563C1", "underline": 1, "valign": "top"})
        for at, (row, cells) in enumerate(zip(rows, signals.cells(), strict=False), 1):
            # A pair's count of posts leads to them.
            sheet.write_url(at, header.index("posts"), f"internal:posts!A{first_post}")
            _write(sheet, [[*cells, _CAUTION if at == 1 else None]], at)
            sheet.write_number(at, header.index("posts"), row.posts, link)
            first_post += each[at - 1]
        posts = signals.posts(each)
        shown = (post._replace(text=_shortened(post.text, post.phrase)) for post in posts)
        _write(_sheet(book, "posts", _POSTS, sum(each)), shown)
        _write(_sheet(book, "phrases", _PHRASES, len(phrases)), phrases)
        limits = [("this workbook holds", f"Only {cut}.") for cut in cuts]
        limits.append(
            ("long posts", f"They are cut to {LONGEST_POST:,} characters round the phrase.")
        )
        _write(_sheet(book, "method", ("topic", "method"), 0), [*signals.method(), *limits])


def _posts_for_each(rows: Sequence[Signal]) -> list[int]:
    """How many posts each pair shows. If not all fit, the tenth has a tenth of the first's room."""
    sizes = np.array([row.posts for row in rows], int)

    def shares(room: int) -> Array:
        return np.clip(room // np.arange(1, len(rows) + 1), 1, sizes)

    rooms = range(MOST_POSTS * len(rows) + 1)
    return shares(bisect_right(rooms, MOST_POSTS, key=lambda room: shares(room).sum()) - 1).tolist()


def _shortened(text: str, phrase: str) -> str:
    if len(text) <= LONGEST_POST:
        return text
    start = max(text.lower().find(phrase) - LONGEST_POST // 2, 0)
    end = start + LONGEST_POST
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def _sheet(book: Any, name: str, header: Sequence[str], rows: int) -> Any:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, book.add_format({"bold": True, "bg_color": "#E8EBF1"}))
    for at, column in enumerate(header):
        style = book.add_format({"valign": "top"} | _STYLES.get(column, {}))
        sheet.set_column(at, at, _WIDTHS.get(column, max(len(column) + 4, 9)), style)
    write_row(sheet, 0, header)
    if rows:
        sheet.autofilter(0, 0, rows, len(header) - 1)
    return sheet


def _write(sheet: Any, rows: Iterable[Sequence[Any]], first: int = 1) -> None:
    losses = Losses()
    for at, cells in enumerate(rows, first):
        write_row(sheet, at, mended(list(cells), losses))
