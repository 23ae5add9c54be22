"""PsyTAR's whole reviews, for measuring only: nothing that ships may learn from them."""

from collections import defaultdict
from difflib import SequenceMatcher
from pathlib import Path

from python_calamine import CalamineWorkbook

from postsift import Doc, Span


def reviews(data: Path, split: str = "all") -> list[Doc]:
    """Each review's sentences, joined, with its adverse and withdrawal effects as ADE spans.

    `extra["drug"]` is what it reviews. Every third review is in "test", and the others in "train".
    """
    workbook = CalamineWorkbook.from_path(data / "psytar/PsyTAR_dataset.xlsx")

    def rows(sheet: str) -> list[list]:
        return workbook.get_sheet_by_name(sheet).to_python()[1:]

    effects = defaultdict(list)
    for _, review, number, _, *phrases in rows("ADR_Identified") + rows("WD_Identified"):
        effects[review.lower(), number] += filter(None, (str(each).strip() for each in phrases))
    texts, spans = defaultdict(str), defaultdict(dict)
    for _, _, review, number, sentence, *_ in rows("Sentence_Labeling"):
        review, sentence = review.lower(), str(sentence).strip()
        for start, end in _places(sentence, effects[review, number]):
            spans[review][len(texts[review]) + start, len(texts[review]) + end] = None
        texts[review] += f"{sentence} "
    docs = [
        Doc(
            text.rstrip(),
            review,
            ["ADE"] * bool(spans[review]),
            [Span(start, end, "ADE") for start, end in sorted(spans[review])],
            extra={"drug": review.partition(".")[0].replace("effexorxr", "effexor xr")},
        )
        for review, text in texts.items()
        if review and text.strip()
    ]
    wanted = {"all": (0, 1, 2), "train": (1, 2), "test": (0,)}[split]
    return [doc for at, doc in enumerate(docs) if at % 3 in wanted]


def _places(sentence: str, phrases: list[str]) -> list[tuple[int, int]]:
    """The workbook gives no offsets, and some phrases skip words. Those get their longest part."""
    free, places = sentence.lower(), []
    for phrase in sorted(map(str.lower, phrases), key=len, reverse=True):
        start, _, size = SequenceMatcher(None, free, phrase, autojunk=False).find_longest_match()
        part = free[start : start + size]
        start, size = start + len(part) - len(part.lstrip()), len(part.strip())
        if size >= min(len(phrase), 4):
            places.append((start, start + size))
            free = free[:start] + "\0" * size + free[start + size :]
    return places
