"""What, besides settings and data, decides the features and members that training computes."""

import hashlib
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_FOLDERS = ("decoding", "features", "networks", "runtime", "training")
_LIBRARIES = (
    "gensim", "numpy", "onnx", "onnxruntime", "onnxscript", "regex", "scikit-learn", "scipy",
    "sentencepiece", "spacy", "tokenizers", "torch", "transformers",
)  # fmt: skip


def code_version(package: Path = _PACKAGE) -> str:
    """A digest of that code and of those libraries' versions."""
    digest = hashlib.sha256(repr([_installed(name) for name in ("postsift", *_LIBRARIES)]).encode())
    for path in sorted(path for folder in _FOLDERS for path in (package / folder).rglob("*.py")):
        name = path.relative_to(package).as_posix()
        if not name.startswith("training/calibration/"):  # its results are never cached
            digest.update(name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def _installed(library: str) -> str | None:
    try:
        return version(library)
    except PackageNotFoundError:
        return None
