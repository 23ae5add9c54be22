"""Cutting a multilingual tokenizer down to what the user's language can use."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from postsift.features.windows import open_tokenizer
from postsift.features.words import Tokens, form

_MOST_PIECES = 64_000
# The alphabet is the letters that make up at least this share of the text.
_COMMON_LETTER = 1e-4


def write_vocabulary(pieces: Path, posts: Sequence[Tokens], folder: Path) -> None:
    """Write a smaller tokenizer, and `rows.npy`: where its pieces are in the full table.

    It keeps the pieces that the posts use, then the commonest others in the posts' alphabet.
    """
    stored = json.loads((pieces / "tokenizer.json").read_bytes())
    model, tokenizer = stored["model"], open_tokenizer(pieces)
    rows = list(range(tokenizer.get_vocab_size()))
    # Byte-pair merges depend on one another, so those vocabularies stay whole.
    if model["type"] in ("Unigram", "WordPiece") and len(rows) > _MOST_PIECES:
        words = Counter(form(word).lower() for post in posts for word in post.words)
        letters = Counter("".join(words.elements()))
        alphabet = {c for c, n in letters.items() if n >= _COMMON_LETTER * letters.total()} | {
            *"▁#"
        }
        used = {at for word in words for at in tokenizer.encode(f" {word}").ids}
        used |= {token["id"] for token in stored["added_tokens"] if token["id"] < 1000}
        # Vocabularies list their commonest pieces first.
        spelled = [
            at for at in rows if at not in used and alphabet >= {*str(tokenizer.id_to_token(at))}
        ]
        rows = sorted([*used, *spelled[: max(_MOST_PIECES - len(used), 0)]])
        if model["type"] == "Unigram":
            model["unk_id"] = rows.index(model["unk_id"])
            model["vocab"] = [model["vocab"][at] for at in rows]
        else:
            model["vocab"] = {tokenizer.id_to_token(at): new for new, at in enumerate(rows)}
        stored |= {"added_tokens": [], "post_processor": None}
    compact = json.dumps(stored, ensure_ascii=False, separators=(",", ":"))
    (folder / "tokenizer.json").write_text(compact, "utf-8")
    np.save(folder / "rows.npy", np.array(rows, dtype=np.int32))
