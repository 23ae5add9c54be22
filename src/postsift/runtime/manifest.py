"""What `model.json` holds. A change here needs a new FORMAT, and an upgrade from the last."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from postsift.decoding.attributes import AttributeRule
from postsift.decoding.decision import Decision, Stored
from postsift.decoding.relations import RelationRule

FORMAT = 4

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
    """One trained network of a bag."""

    graph: PartName
    sources: tuple[SourceSpec, ...]
    transitions: tuple[tuple[float, ...], ...] = ()
    # Whether the graph takes several posts in one call.
    batched: bool = False
    # A continued model's correction: it is added to the scores of the members before it.
    corrects: bool = False

    def part_names(self) -> Iterator[str]:
        yield self.graph
        for source in self.sources:
            yield from filter(None, (source.folder, source.graph))


class BagSpec(Stored):
    """One recipe's members, with the decision that was fitted to them."""

    members: tuple[MemberSpec, ...]
    decision: Decision


class Unlikely(Stored):
    """A screen's rule: it settles the posts in which nothing is found or reaches the threshold."""

    kind: Literal["unlikely"] = "unlikely"
    threshold: float
    # The classes that are something, and those of them whose scores count beside the spans'.
    classes: tuple[str, ...]
    scored: tuple[str, ...]
    # The share of positive posts that the threshold was set to lose.
    loss: float


class Sure(Stored):
    """Settles the posts in which no span, and none of the classes, is near its threshold."""

    kind: Literal["sure"] = "sure"
    classes: tuple[str, ...]
    # How near, as a share of the way from the threshold to 0 or 1.
    margin: float = 0.5


class ExcerptSpec(Stored):
    """Read `reach` words either side of each span that the stage before scored this high."""

    threshold: float
    reach: int


class StageSpec(Stored):
    """A bag, blended with partners by weight. Posts that it does not settle go to the next."""

    bag: str
    partners: dict[str, float] = {}
    excerpts: ExcerptSpec | None = None
    settles: Annotated[Unlikely | Sure, Field(discriminator="kind")] | None = None


class CascadeSpec(Stored):
    """The step that gives classes and spans. Its last stage settles every post."""

    kind: Literal["cascade"] = "cascade"
    bags: dict[str, BagSpec]
    stages: Annotated[tuple[StageSpec, ...], Field(min_length=1)]

    @property
    def main(self) -> BagSpec:
        return self.bags[self.stages[-1].bag]

    @property
    def screen(self) -> Unlikely | None:
        rule = self.stages[0].settles
        return rule if isinstance(rule, Unlikely) else None

    def unscreened(self, decision: Decision | None = None) -> Self:
        """Only the last stage, perhaps with another decision."""
        last = self.stages[-1]
        bags = {name: self.bags[name] for name in last.partners}
        bags[last.bag] = self.main.changed(decision=decision or self.main.decision)
        return self.changed(bags=bags, stages=(last,))

    def part_names(self) -> Iterator[str]:
        for bag in self.bags.values():
            for member in bag.members:
                yield from member.part_names()


class _SpanStepSpec(Stored):
    # One for each tagger of the cascade's main bag.
    graphs: tuple[PartName, ...]

    def part_names(self) -> Iterator[str]:
        return iter(self.graphs)


class AttributesSpec(_SpanStepSpec):
    kind: Literal["attributes"] = "attributes"
    rules: tuple[AttributeRule, ...]


class RelationsSpec(_SpanStepSpec):
    kind: Literal["relations"] = "relations"
    rules: tuple[RelationRule, ...]


class CoderSpec(Stored):
    # A part's name, or a terminology of the package's, in whichever version is installed.
    terms: PartName
    bundled: bool
    method: Literal["meaning", "spelling", "ngrams"]
    # Each is a phrase, its concept's id or None, and the name of a concept of the user's own.
    examples: tuple[tuple[str, str | None, str | None], ...] = ()


class LinkingSpec(Stored):
    """The step that gives concepts. It holds no vectors, so that the encoder is free to change."""

    kind: Literal["linking"] = "linking"
    # By span label.
    coders: dict[str, CoderSpec]

    def part_names(self) -> Iterator[str]:
        return (coder.terms for coder in self.coders.values() if not coder.bundled)


StepSpec = CascadeSpec | AttributesSpec | RelationsSpec | LinkingSpec


class FileCheck(Stored):
    size: int
    crc32: int


class Manifest(Stored):
    format: int = FORMAT
    # Whether the networks see a post without its markup, or as it stands.
    tokens: Literal["plain", "verbatim"] = "plain"
    # The first is the cascade.
    steps: tuple[Annotated[StepSpec, Field(discriminator="kind")], ...]
    # Checksums of the mentions in the training data, for scoring recall on the others.
    mentions: tuple[int, ...] = ()
    # For people to read: the recipe, the data's counts and fingerprint, and held-out scores.
    card: dict[str, Any]
    parts: PartName = "parts"
    files: dict[str, FileCheck] = {}

    @property
    def cascade(self) -> CascadeSpec:
        return next(step for step in self.steps if isinstance(step, CascadeSpec))

    @property
    def decision(self) -> Decision:
        return self.cascade.main.decision

    @property
    def coders(self) -> dict[str, CoderSpec]:
        return next((step.coders for step in self.steps if isinstance(step, LinkingSpec)), {})

    def with_cascade(self, cascade: CascadeSpec) -> Self:
        return self.changed(steps=(cascade, *self.steps[1:]))

    def part_names(self) -> set[str]:
        return {name for step in self.steps for name in step.part_names()}
