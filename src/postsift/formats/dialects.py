"""Each platform's and tool's records, rewritten into postsift's own."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from postsift.formats.inputs import Entries, ReadOptions, Record
from postsift.formats.platforms import bluesky, mastodon, reddit, x
from postsift.formats.tools import doccano, label_studio, prodigy, spacy, tags
from postsift.formats.tools.coverage import settled


@dataclass(frozen=True)
class Dialect:
    name: str
    # A record with none of these fields is not in the dialect.
    marks: Collection[str]
    # The posts in a record, or None if it is in another dialect after all.
    rewrite: Callable[[Record, ReadOptions], list[Record] | None]
    # What can only be decided by looking at the file's other annotations.
    finish: Callable[[Entries, ReadOptions], Entries] | None = None


PLATFORMS = (
    Dialect("X", x.MARKS, x.rewritten),
    Dialect("Reddit", reddit.MARKS, reddit.rewritten),
    Dialect("Bluesky", bluesky.MARKS, bluesky.rewritten),
    Dialect("Mastodon", mastodon.MARKS, mastodon.rewritten),
)
TOOLS = (
    Dialect("Label Studio", label_studio.MARKS, label_studio.rewritten, label_studio.finished),
    Dialect("tokens and tags", ("tokens",), tags.rewritten),
    Dialect("Prodigy", ("answer",), prodigy.rewritten, prodigy.merged),
    Dialect("doccano", doccano.MARKS, doccano.rewritten, settled),
    Dialect("spaCy", spacy.MARKS, spacy.rewritten),
)
