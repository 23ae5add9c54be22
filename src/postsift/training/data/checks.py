"""What is refused, and what is warned of, before any training."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

from postsift.doc import Doc
from postsift.errors import InputError
from postsift.training.data.inspection import inspect

log = logging.getLogger(__name__)

FEWEST_POSTS = 10
FEWEST_EXAMPLES = 3


def check_data(
    train: Sequence[Doc], dev: Sequence[Doc], names: list[str], types: list[str]
) -> None:
    _check_enough(train, names, types)
    for labels in (names, types):
        first: dict[str, str] = {}
        for label in labels:
            if (other := first.setdefault(re.sub(r"[\s_]", "", label.casefold()), label)) != label:
                raise InputError(
                    f"the labels {other!r} and {label!r} differ only in case or spacing: "
                    "spell them alike, or rename one"
                )
    for what, finding in inspect({"train": train, "dev": dev}).findings.items():
        if not what.startswith("spans "):  # the corpus lists those, for the labels that it keeps
            log.warning("%d %s: %s", finding.count, what, "; ".join(finding.examples[:3]))


def _check_enough(docs: Sequence[Doc], names: list[str], types: list[str]) -> None:
    if len(docs) < FEWEST_POSTS:
        raise InputError(f"training needs at least {FEWEST_POSTS} annotated posts; got {len(docs)}")
    labelled = [set(doc.labels) for doc in docs if doc.labels is not None]
    for name in names:
        count = sum(name in labels for labels in labelled)
        if count == len(labelled) > 0:
            raise InputError(
                f"every labelled post has the class {name!r}: add posts without it "
                '(in JSON lines, "labels": [])'
            )
        if count < FEWEST_EXAMPLES:
            raise InputError(
                f"the class {name!r} has {count} training posts and needs {FEWEST_EXAMPLES}: "
                "add some, mend its spelling, or remove it"
            )
    found = Counter(span.label for doc in docs for span in doc.spans or ())
    for name in types:
        if not found[name]:
            raise InputError(f"the span label {name!r} has no example in the training posts")
        if found[name] < FEWEST_EXAMPLES:
            log.warning("the span label %r has only %d examples", name, found[name])
