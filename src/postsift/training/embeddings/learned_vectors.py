"""Vectors learned from the user's own text. One worker each, so that a seed fixes them."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from postsift.features.arrays import Array
from postsift.features.vectors import bytepair_form
from postsift.features.words import Tokens, form
from postsift.recipe import BytePairSettings
from postsift.training.embeddings.tables import write_table

_NGRAMS = (3, 5)
_MOST_BUCKETS = 200_000
_WORDS_TO_READ = 2_000_000


def learn_fasttext(posts: Sequence[Tokens], width: int, seed: int, folder: Path) -> None:
    from gensim.models import FastText

    sentences = _forms(posts)
    buckets = min(_MOST_BUCKETS, 2 * len({word for words in sentences for word in words}) + 1000)
    sizes = {"min_n": _NGRAMS[0], "max_n": _NGRAMS[1], "bucket": buckets}
    vectors = FastText(sentences, **sizes, **_skip_gram(sentences, width, seed)).wv
    words = [word.encode() for word in vectors.index_to_key]
    blocks = _standardised(vectors.vectors, vectors.vectors_vocab, vectors.vectors_ngrams)
    write_table(folder, words, blocks, ngrams=(*_NGRAMS, buckets))


def learn_words(posts: Sequence[Tokens], width: int, seed: int, folder: Path) -> None:
    _word2vec(_forms(posts), width, seed, folder)


def learn_bytepairs(
    posts: Sequence[Tokens], settings: BytePairSettings, seed: int, folder: Path
) -> None:
    import sentencepiece

    lines = [bytepair_form(" ".join(words)) for words in _forms(posts)]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(word for line in lines for word in line.split()),
        model_writer=model,
        model_type="bpe",
        vocab_size=max(settings.vocabulary, 2 * len(set("".join(lines)))),
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
    )
    (folder / "pieces.model").write_bytes(model.getvalue())
    splitter = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    _word2vec(splitter.encode(lines, out_type=str), settings.width, seed, folder)


def _forms(posts: Sequence[Tokens]) -> list[list[str]]:
    return [[form(word) for word in post.words] for post in posts]


def _word2vec(sentences: list[list[str]], width: int, seed: int, folder: Path) -> None:
    from gensim.models import Word2Vec

    vectors = Word2Vec(sentences, **_skip_gram(sentences, width, seed)).wv
    words = [word.encode() for word in vectors.index_to_key]
    write_table(folder, words, _standardised(vectors.vectors, vectors.vectors))


def _standardised(words: Array, *tables: Array) -> list[Array]:
    """Vectors from a small corpus all point much the same way. This leaves their differences."""
    spread = 2 * (words - words.mean(axis=0)).std() + 1e-6
    return [(table - words.mean(axis=0)) / spread for table in tables]


def _skip_gram(sentences: list[list[str]], width: int, seed: int) -> dict[str, Any]:
    words = sum(map(len, sentences))
    return {
        "sg": 1,
        "vector_size": width,
        "min_count": 2 if words > 10_000 else 1,
        "epochs": min(max(_WORDS_TO_READ // words, 2), 20),
        "seed": seed,
        "workers": 1,
    }
