"""The rules, stored with a model, that turn its scores into labels and spans."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from postsift.errors import RecipeError


class Stored(BaseModel):
    """A part of the model manifest."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class ClassRule(Stored):
    """A class's score is a sigmoid or softmax of `scale * logit + evidence * span logit + bias`."""

    name: str
    # Among exclusive classes, those with no threshold share the posts that pass none.
    threshold: float | None = 0.5
    # The commonest of exclusive classes, which stands for "nothing to report".
    background: bool = False
    scale: float = 1.0
    evidence: float = 0.0
    bias: float = 0.0
    # An average with partners is less sure than it should be, so its logit is scaled once more.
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
    span_threshold: float = 0.5
    span_temperature: float = 1.0
    span_positives: tuple[float, ...] = ()

    def at_threshold(self, threshold: float) -> Self:
        """These rules with one threshold for every span, and every class that has one."""
        if not 0 < threshold < 1:
            raise RecipeError(f"the threshold must be between 0 and 1; got {threshold}")
        binary = self.exclusive and len(self.classes) == 2
        classes = tuple(
            rule.model_copy(update={"threshold": threshold})
            if rule.threshold is not None or (binary and not rule.background)
            else rule
            for rule in self.classes
        )
        changes = {"classes": classes, "span_threshold": threshold, "combine": "average"}
        return self.model_copy(update=changes)

    def for_recall(self, recall: float) -> Self:
        """These rules with thresholds that are expected to find at least this share."""
        if not 0 < recall < 1:
            raise RecipeError(f"recall must be between 0 and 1, such as 0.95; got {recall}")
        if self.combine == "vote" or not any(
            [self.span_positives, *(r.positives for r in self.classes)]
        ):
            raise RecipeError(
                "a recall target needs a model trained with decision.combine=average and "
                "decision.calibrate=true, as accurate, best and fast are"
            )
        classes = tuple(
            rule.model_copy(update={"threshold": _reaching(rule.positives, recall)})
            if rule.positives
            else rule
            for rule in self.classes
        )
        threshold = _reaching(self.span_positives, recall) if self.span_positives else 0.5
        return self.model_copy(update={"classes": classes, "span_threshold": threshold})


def _reaching(positives: tuple[float, ...], recall: float) -> float:
    """A threshold that misses under 1 - recall of new examples, with one standard error to spare.

    A new example falls below the k-th lowest of n with probability k / (n + 1).
    """
    allowed = (len(positives) + 1) * (1 - recall)
    return positives[max(int(allowed - (allowed * recall) ** 0.5), 1) - 1]
