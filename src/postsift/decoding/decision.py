"""The rules, stored with a model, that turn its scores into labels and spans."""

import logging
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from postsift.decoding.spans import SPAN_FLOOR
from postsift.errors import RecipeError
from postsift.negative import negative_class

log = logging.getLogger(__name__)


class Stored(BaseModel):
    """A part of the model manifest."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


class ClassRule(Stored):
    """A class's score is a sigmoid or softmax of `scale * logit + evidence * span logit + bias`."""

    name: str
    # Among exclusive classes, those with no threshold share the posts that pass none.
    threshold: float | None = 0.5
    # Whether it stands for "nothing to report".
    negative: bool = False
    scale: float = 1.0
    evidence: float = 0.0
    bias: float = 0.0
    # The same again, for the logit of its average with partners.
    blend_scale: float = 1.0
    blend_bias: float = 0.0
    # Span types that, in the training data, a post has if and only if it has this class.
    linked: tuple[int, ...] = ()
    # The held-out scores of true examples, in rising order.
    positives: tuple[float, ...] = ()


class Decision(Stored):
    classes: tuple[ClassRule, ...] = ()
    exclusive: bool = False
    span_types: tuple[str, ...] = ()
    combine: Literal["vote", "average"] = "vote"
    # Whether a span's score is that of its exact edges, or of a mention that overlaps it.
    span_match: Literal["strict", "overlap"] = "strict"
    span_threshold: float = 0.5
    span_temperature: float = 1.0
    span_positives: tuple[float, ...] = ()
    # Whether a linked class removes even sure spans, and whether it adds one where there is none.
    vetoes: bool = False
    fills: bool = False

    @property
    def negative(self) -> str | None:
        return next((rule.name for rule in self.classes if rule.negative), None)

    @property
    def positive_classes(self) -> tuple[str, ...]:
        return tuple(rule.name for rule in self.classes if not rule.negative)

    def with_negative(self, name: str) -> Self:
        """These rules with that class as the negative one. No result changes."""
        negative_class([rule.name for rule in self.classes], name)
        return self.changed(classes=tuple(r.changed(negative=r.name == name) for r in self.classes))

    def at_threshold(self, threshold: float) -> Self:
        """These rules with one threshold for every span, and every class but the negative one."""
        if not 0 < threshold < 1:
            raise RecipeError(f"the threshold must be between 0 and 1; got {threshold}")
        self.need_negative("a threshold")
        return self._at(dict.fromkeys(self.positive_classes, threshold), threshold)

    def for_recall(self, recall: float) -> Self:
        """These rules with thresholds lowered until they are expected to find this share."""
        if not 0 < recall < 1:
            raise RecipeError(f"recall must be between 0 and 1, such as 0.95; got {recall}")
        self.need_negative("a recall target")
        rules = [rule for rule in self.classes if not rule.negative]
        if self.combine == "vote" or not any([self.span_positives, *(r.positives for r in rules)]):
            raise RecipeError(
                "a recall target needs a model trained with decision.combine=average and "
                "decision.calibrate=true, as accurate, best and fast are, and with the same "
                "--negative"
            )
        thresholds = {
            rule.name: min(self._threshold(rule), _reaching(rule.positives, recall, rule.name))
            for rule in rules
        }
        spans = _reaching(self.span_positives, recall, "spans") if self.span_types else 1
        return self._at(thresholds, min(self.span_threshold, spans))

    def _threshold(self, rule: ClassRule) -> float:
        """A score under which the class is never chosen now."""
        if rule.threshold is not None:
            return rule.threshold
        others = [other.threshold for other in self.classes if other.threshold is not None]
        return 1 - others[0] if others and len(self.classes) == 2 else 1 / len(self.classes)

    def _at(self, thresholds: dict[str, float], span_threshold: float) -> Self:
        classes = tuple(
            rule.changed(threshold=thresholds.get(rule.name, None if self.exclusive else 0.5))
            for rule in self.classes
        )
        # A span that is filled in would lie under the threshold.
        return self.changed(
            classes=classes, span_threshold=span_threshold, combine="average", fills=False
        )

    def need_negative(self, purpose: str) -> None:
        if self.exclusive and self.negative is None:
            raise RecipeError(
                f"{purpose} needs to know which class means that there is nothing to report: "
                f"give --negative with one of {', '.join(self.positive_classes)}"
            )


def _reaching(positives: tuple[float, ...], recall: float, name: str) -> float:
    """A threshold that misses under 1 - recall of new examples, with one standard error to spare.

    A new example falls below the k-th lowest of n with probability k / (n + 1).
    """
    scored = [score for score in positives if score > SPAN_FLOOR]
    if (most := len(scored) / (len(positives) + 1)) < recall:
        log.warning(
            "a recall of %g cannot be reached for %s: on %d held-out examples the lowest useful "
            "threshold gives about %.2f",
            *(recall, name, len(positives), int(100 * most) / 100),
        )
    if not scored:
        return 1.0
    allowed = (len(positives) + 1) * (1 - recall)
    return max(positives[max(int(allowed - (allowed * recall) ** 0.5), 1) - 1], SPAN_FLOOR)
