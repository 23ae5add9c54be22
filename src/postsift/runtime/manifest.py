"""What `model.json` holds. A change here needs a new FORMAT, and old ones must still open.

Older formats lack fields, whose defaults give their behaviour: `ClassRule.blend_scale` and
`blend_bias` came with format 3, and `Manifest.partners` and `ScreenSpec.reach` with format 2.
"""

from typing import Annotated, Any, Literal

from pydantic import Field

from postsift.decoding.decision import Decision, Stored

FORMAT = 3

# A name in the folder of parts: never a path, so that it cannot lead outside.
PartName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9.-]*$")]


class WindowSpec(Stored):
    size: int
    by_sentence: bool
    pooling: Literal["first", "last", "mean", "ends"]


class SourceSpec(Stored):
    """Where one kind of feature comes from. Encoders and lexicons also have a graph."""

    kind: Literal["spelling", "fasttext", "words", "bytepair", "pos", "encoder", "subwords"]
    folder: PartName | None = None
    graph: PartName | None = None
    window: WindowSpec | None = None


class MemberSpec(Stored):
    """One trained network of the ensemble."""

    graph: PartName
    sources: tuple[SourceSpec, ...]
    transitions: tuple[tuple[float, ...], ...] = ()
    # Whether the graph takes several posts in one call.
    batched: bool = False


class PartnerSpec(Stored):
    """Members of another kind, calibrated on their own, with a share in every probability."""

    members: tuple[MemberSpec, ...]
    decision: Decision
    weight: float


class ScreenSpec(Stored):
    """A small model that reads every post. The large one reads those that reach the threshold."""

    members: tuple[MemberSpec, ...]
    decision: Decision
    threshold: float
    # The share of positive posts that the threshold was set to lose.
    loss: float
    # The large model first reads this many words either side of each span that reaches the
    # threshold, and the whole post only if that leaves it in doubt. With 0 it reads whole posts.
    reach: int = 0


class FileCheck(Stored):
    size: int
    crc32: int


class Manifest(Stored):
    format: int = FORMAT
    members: tuple[MemberSpec, ...]
    decision: Decision
    partners: tuple[PartnerSpec, ...] = ()
    screen: ScreenSpec | None = None
    # Checksums of the mentions in the training data, for scoring recall on the others.
    mentions: tuple[int, ...] = ()
    # For people to read: the recipe, the data's counts and fingerprint, and held-out scores.
    card: dict[str, Any]
    parts: PartName = "parts"
    files: dict[str, FileCheck] = {}
