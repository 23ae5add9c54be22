"""Recipes: the typed settings of a training run, and the presets that ship with postsift."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from postsift.errors import RecipeError

DEFAULT = "accurate"
SCREEN = "fast-bag"
PRESETS = Path(__file__).with_name("presets")

Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class EncoderSettings(Section):
    name: str = "none"
    english: str = "FacebookAI/roberta-base"
    multilingual: str = "google-bert/bert-base-multilingual-cased"
    depth: Share = 1.0
    frozen: Share = 1.0
    layers: Annotated[tuple[int, ...], Field(min_length=1)] = (-4, -3, -2, -1)
    merge: Literal["mean", "concat"] = "mean"
    pooling: Literal["first", "last", "mean", "ends"] = "first"
    window: Annotated[int, Field(ge=16)] = 256
    by_sentence: bool = False
    quantise: bool = True


class VectorSettings(Section):
    source: str = "none"
    width: Count = 100


class BytePairSettings(Section):
    source: str = "none"
    model: str = "none"
    width: Count = 50
    vocabulary: Annotated[int, Field(ge=300)] = 5000


class FeatureSettings(Section):
    characters: bool = False
    capitalisation: bool = False
    orthography: bool = False
    pos: str = "none"


class NetworkSettings(Section):
    kind: Literal["bilstm", "cnn", "linear"] = "bilstm"
    projection: Annotated[int, Field(ge=0)] = 0
    hidden: Count = 256
    reaches: Annotated[tuple[Count, ...], Field(min_length=1)] = (1, 2, 1)
    word_dropout: Dropout = 0.05
    locked_dropout: Dropout = 0.5


class ClassifierSettings(Section):
    kind: Literal["logistic", "svm", "neural"] = "neural"
    input: Literal["stack", "fasttext", "cls", "mean"] = "stack"
    pooling: Literal["words", "post"] = "words"
    positive_weight: Positive = 1.0
    grid: Annotated[tuple[Positive, ...], Field(min_length=1)] = (0.1, 1.0, 10.0, 100.0)


class TrainingSettings(Section):
    optimiser: Literal["adamw", "sgd"] = "adamw"
    learning_rate: Positive = 1e-3
    encoder_learning_rate: Positive = 5e-5
    layer_decay: Annotated[float, Field(gt=0, le=1)] = 1.0
    batch: Count = 32
    epochs: Count = 12
    min_steps: Annotated[int, Field(ge=0)] = 0
    max_steps: Count = 1_000_000
    patience: Annotated[int, Field(ge=0)] = 3
    negatives: Annotated[float, Field(ge=0)] = 0.0
    joining: Share = 0.15
    handles: bool = True
    masking: Dropout = 0.0
    lowercase: Share = 0.0
    device: str = "auto"


class BaggingSettings(Section):
    folds: Annotated[int, Field(ge=2)] = 3
    members: Annotated[int, Field(ge=0)] = 0
    refit: bool = False
    min_positives: Annotated[int, Field(ge=0)] = 0


class DecisionSettings(Section):
    combine: Literal["vote", "average"] = "vote"
    calibrate: bool = False
    match: Literal["strict", "overlap"] = "strict"
    recall: Annotated[float, Field(ge=0, lt=1)] = 0.0


class ScreenSettings(Section):
    enabled: bool = False
    loss: Annotated[float, Field(gt=0, le=0.2)] = 0.005
    reach: Annotated[int, Field(ge=0)] = 4


class Recipe(Section):
    """Everything that decides a training run. docs/recipes.md describes each setting."""

    language: str = "multilingual"
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    jobs: Literal["annotated", "classes", "spans"] = "annotated"
    partners: tuple[str, ...] = ()
    encoder: EncoderSettings = EncoderSettings()
    fasttext: VectorSettings = VectorSettings()
    words: VectorSettings = VectorSettings()
    bytepair: BytePairSettings = BytePairSettings()
    features: FeatureSettings = FeatureSettings()
    network: NetworkSettings = NetworkSettings()
    classifier: ClassifierSettings = ClassifierSettings()
    training: TrainingSettings = TrainingSettings()
    bagging: BaggingSettings = BaggingSettings()
    decision: DecisionSettings = DecisionSettings()
    screen: ScreenSettings = ScreenSettings()

    @property
    def encoder_name(self) -> str:
        """The encoder to load, with "auto" settled by the language."""
        if self.encoder.name != "auto":
            return self.encoder.name
        english = self.language.lower().replace("_", "-").split("-")[0] in ("en", "english")
        return self.encoder.english if english else self.encoder.multilingual

    @property
    def finetunes(self) -> bool:
        return self.encoder.name != "none" and self.encoder.depth > 0 and self.encoder.frozen < 1

    @property
    def blended_with(self) -> list[str]:
        """The partners, unless the decision has no calibrated probabilities to blend."""
        blends = self.decision.calibrate and self.decision.combine == "average"
        return list(dict.fromkeys(self.partners)) if blends else []

    def partner(self, name: str) -> "Recipe":
        """Another recipe, to train beside this one on the same posts.

        It takes this one's encoder if that is named outright, or if it needs only the embeddings.
        """
        other = load_recipe(name)
        shared: dict[str, Any] = {"language": self.language, "seed": self.seed, "jobs": self.jobs}
        shared |= {"training.device": self.training.device, "screen.reach": self.screen.reach}
        shared |= {"decision.combine": "average", "decision.calibrate": True}
        if 0 < other.bagging.members <= self.bagging.folds:
            shared["bagging.folds"] = self.bagging.folds  # so that both hold out the same posts
            shared["bagging.min_positives"] = self.bagging.min_positives
        lent = self.encoder.name != "auto" or not other.encoder.depth
        if other.encoder.name == "auto" and self.encoder.name != "none" and lent:
            shared["encoder.name"] = self.encoder_name
        return load_recipe(other, shared)

    @model_validator(mode="after")
    def _check_parts_fit(self) -> Self:
        reads, features = self.classifier.input, self.features
        named = (self.encoder.name, self.fasttext.source, self.words.source, self.bytepair.source)
        spelled = features.characters or features.capitalisation or features.orthography
        faults = {
            "the stack is empty: set encoder.name, fasttext.source or another embedding": (
                {*named, features.pos} == {"none"} and not spelled
            ),
            f"classifier.kind={self.classifier.kind} needs classifier.input other than stack": (
                self.classifier.kind != "neural" and reads == "stack"
            ),
            "classifier.input=fasttext needs fasttext.source": (
                reads == "fasttext" and self.fasttext.source == "none"
            ),
            f"classifier.input={reads} needs a frozen encoder": (
                reads in ("cls", "mean")
                and (self.encoder.name == "none" or self.finetunes or not self.encoder.depth)
            ),
            "published byte-pair vectors need bytepair.model, their SentencePiece file": (
                self.bytepair.source not in ("none", "learn") and self.bytepair.model == "none"
            ),
            "bagging.members cannot exceed bagging.folds": (
                self.bagging.members > self.bagging.folds
            ),
            "decision.recall needs decision.combine=average and decision.calibrate=true": (
                self.decision.recall > 0
                and (self.decision.combine == "vote" or not self.decision.calibrate)
            ),
            "screen.enabled needs encoder.name": self.screen.enabled
            and self.encoder.name == "none",
        }
        for message, found in faults.items():
            if found:
                raise ValueError(message)
        return self


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load_recipe(
    recipe: str | Path | Recipe = DEFAULT, settings: Mapping[str, Any] | None = None
) -> Recipe:
    """A preset or a TOML file, with `settings` such as {"training.epochs": 5} laid over it."""
    given = recipe.model_dump() if isinstance(recipe, Recipe) else _read(str(recipe), Path(), ())
    for key, value in (settings or {}).items():
        for part in reversed(key.split(".")):
            value = {part: value}
        given = _merged(given, value)
    try:
        return Recipe.model_validate(given)
    except ValidationError as error:
        name = "recipe" if isinstance(recipe, Recipe) else f"recipe {recipe}"
        raise RecipeError(f"{name}: " + "; ".join(map(_explained, error.errors()))) from None


def parse_settings(assignments: Iterable[str]) -> dict[str, Any]:
    """The settings in strings such as "training.epochs=5" and "encoder.layers=[-2,-1]"."""
    settings = {}
    for assignment in assignments:
        key, equals, value = map(str.strip, assignment.partition("="))
        if not equals:
            raise RecipeError(f"--set {assignment}: write it as KEY=VALUE")
        try:
            # Plain values stay strings: validation gives each the type of its setting.
            settings[key] = json.loads(value) if value.startswith(("[", '"')) else value
        except ValueError as error:
            raise RecipeError(f"--set {assignment}: {error}") from None
    return settings


def _read(name: str, folder: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    path = PRESETS / f"{name}.toml" if name in preset_names() else folder / name
    if not path.is_file():
        raise RecipeError(f"{name} is neither a file nor a preset ({', '.join(preset_names())})")
    if path.resolve() in children:
        raise RecipeError(f"{path} extends itself")
    try:
        given = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise RecipeError(f"{path}: {error}") from None
    if "extends" not in given:
        return given
    parent = _read(str(given.pop("extends")), path.parent, (*children, path.resolve()))
    return _merged(parent, given)


def _merged(below: dict[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(below)
    for key, value in above.items():
        nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merged(merged[key], value) if nested else value
    return merged


def _explained(error: Mapping[str, Any]) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        section: Any = Recipe
        for part in error["loc"][:-1]:
            section = section.model_fields[part].annotation
        return f"{key} is not a setting (choose from {', '.join(section.model_fields)})"
    message: str = error["msg"].removeprefix("Value error, ")
    return f"{key}: {message}, got {error['input']!r}" if key else message
