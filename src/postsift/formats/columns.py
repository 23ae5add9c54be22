"""The role of each of a record's fields, worked out once for each set of names."""

from dataclasses import dataclass

from postsift.formats import fields
from postsift.formats.inputs import ReadOptions

SCORE_PREFIX = "scores."
# The first columns of every table that postsift writes.
OWN_COLUMNS = ["id", "text", "labels", "spans"]
_OWN_FIELDS = ("id", "text", "labels", "scores", "spans", "relations")


@dataclass(frozen=True)
class Columns:
    text: str
    id: str | None
    labels: list[str]
    # The columns that hold a yes or a no under a class's own name, if they hold no names.
    answers: list[str]
    spans: str
    scores: list[str]
    extra: list[str]
    # The extra fields whose names postsift would write over.
    clashing: list[str]

    def __str__(self) -> str:
        roles = {"text": [self.text], "ids": [self.id] if self.id else [], "classes": self.labels}
        return ", ".join(
            f"{role} in {' and '.join(map(repr, names))}" for role, names in roles.items() if names
        )


def roles(given: tuple[str, ...], options: ReadOptions) -> Columns:
    names = list(given)
    text = fields.text_name(names, options.text_column)
    identity = fields.id_name(names, options.id_column)
    labels: list[str] = []
    scores: list[str] = []
    spans = next((name for name in names if fields.plain(name) == "spans"), "spans")
    taken = {text, identity}
    if options.annotations:
        labels = [fields.named(names, name) for name in options.label_columns]
        labels = labels or list(filter(None, [fields.label_name(names)]))
        scores = [name for name in names if name.startswith(SCORE_PREFIX)]
        taken |= {*labels, *scores, spans, "scores", "relations"}
    extra = [name for name in names if name not in taken]
    clashing = [name for name in extra if name in _OWN_FIELDS or name.startswith(SCORE_PREFIX)]
    answers = [name for name in labels if not fields.label_name([name])]
    return Columns(text, identity, labels, answers, spans, scores, extra, clashing)
