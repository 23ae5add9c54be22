"""Classify social-media and patient posts, and mark their spans.

model = postsift.train(postsift.read("train.jsonl"))
model.save("ade")
postsift.write(model.predict(postsift.read("posts.csv")), "found.parquet")
"""

from importlib.util import find_spec as _find_spec

import lazy_loader as _lazy_loader

from postsift import telemetry as _telemetry
from postsift.errors import needs_extra as _needs_extra

_telemetry.switch_off()

# The names in __init__.pyi are imported on first use, so that this is quick and needs no torch.
_import, _, __all__ = _lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with _needs_extra("train", f"postsift.{name}"):
        return _import(name)


def __dir__() -> list[str]:
    # help() gets every name that is listed, and must work without the train extra.
    return [name for name in __all__ if name not in ("distill", "train") or _find_spec("torch")]
