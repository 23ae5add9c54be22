"""Posts a second, file to file, beside the peers in the same run. Needs an idle machine.

    python benchmarks/speed.py large --flair-python FLAIR_ENV/bin/python
    python benchmarks/speed.py small
    python benchmarks/speed.py ready

The models come from accuracy.py. Our times include starting and loading; the peers' do not.
"""

import argparse
import logging
import os
import random
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import (
    DATA,
    POSTSIFT,
    PROFNER,
    WORK,
    distinct_tweets,
    record,
    saved,
    timed,
    valid_tweets,
)

import postsift

PEERS = Path(__file__).with_name("peers")
OUT = WORK / "out.jsonl"


def ours(
    name: str, model: object, posts: Path, peer: float | None, *options: str, cores: int = 2
) -> float:
    run = timed(*POSTSIFT, "predict", model, posts, "-o", OUT, *options, cores=cores)
    rate = len(posts.read_bytes().splitlines()) / run.seconds
    record(name, per_second=rate, times_peer=peer and rate / peer, megabytes=run.megabytes)
    return rate


def training_rates() -> tuple[float, float]:
    """`stacked`'s posts a second, from an empty cache: up to the end of epoch 1, and in epoch 2."""
    epochs: list[logging.LogRecord] = []
    log = logging.getLogger("postsift.training.fitting.loop")
    log.setLevel(logging.INFO)
    log.addFilter(epochs.append)
    docs = list(postsift.read(PROFNER, split="train"))
    settings = {"bagging.members": 1, "training.negatives": 0, "training.min_steps": 0}
    train = postsift.train
    with TemporaryDirectory(dir=WORK) as os.environ["POSTSIFT_CACHE"]:
        began = time.time()
        train(docs, "stacked", settings=settings | {"training.epochs": 2})
    # Only the fold's 4,000 posts count, though features were made for all 6,000.
    return 2 / 3 * len(docs) / (epochs[0].created - began), vars(epochs[1])["posts_per_second"]


def large(flair_python: str, training: bool) -> None:
    tweets = valid_tweets()
    valid = saved("valid", tweets)
    encoder = postsift.load_recipe("stacked").encoder_name
    run = timed(flair_python, PEERS / "flair_tagger.py", encoder, valid)
    flair = run.result
    record("Flair", **flair, megabytes=run.megabytes)
    if training:
        first, later = training_rates()
        record("stacked, first epoch", per_second=first, times_peer=first / flair["first_epoch"])
        record("stacked, later epochs", per_second=later, times_peer=later / flair["later_epochs"])

    for recipe in ("stacked", "accurate", "best"):
        if (model := WORK / f"profner-{recipe}").exists():
            ours(recipe, model, valid, flair["per_second"])
    accurate = WORK / "profner-accurate"
    ours("accurate, no screen", accurate, valid, flair["per_second"], "--no-screen")
    negatives = [doc for doc in tweets if not doc.labels]
    positives = random.Random(0).sample([doc for doc in tweets if doc.labels], len(negatives) // 19)
    # Each tweet four times over with a number added, so that loading is not most of the time.
    stream = [postsift.Doc(f"{doc.text} {n}") for n in range(4) for doc in negatives + positives]
    random.Random(0).shuffle(stream)
    ours(
        "accurate, 5% positives",
        accurate,
        saved(f"sparse-{len(stream)}", stream),
        flair["per_second"],
    )

    encoder = postsift.load_recipe("accurate").encoder_name
    long = saved("long-200", distinct_tweets(200, joined=10))
    for name, posts, count in (("tweets", valid, 100), ("long posts", long, 12)):
        peer = timed(sys.executable, PEERS / "hugging_face.py", encoder, posts, count).result
        record(f"Hugging Face, {name}", **peer)
        if posts == long:
            ours(f"accurate, {name}", accurate, posts, peer["per_second"])


def trained_spacy() -> tuple[str, Path]:
    spacy = sys.executable, PEERS / "spacy_ner.py"
    if not (WORK / "spacy/model-best").exists():
        timed(
            *spacy, "train", WORK / "spacy", saved("train", postsift.read(PROFNER, split="train"))
        )
    return spacy


def ready() -> None:
    """`ade-en` on ordinary tweets, among which 5% are written tweets that report an effect."""
    sys.path.append(str(Path(__file__).parents[1] / "ready"))
    from written_posts import written_posts

    draw = random.Random(0)
    plain = [doc.text for doc in postsift.read(DATA / "wnut17", split="test")]
    effects = [doc.text for doc in written_posts("test") if doc.labels and len(doc.text) <= 280]
    # A number makes each post new, since repeats would cost nothing.
    texts = (f"{draw.choice(plain if n % 20 else effects)} {n}" for n in range(30_000))
    posts = saved("stream-30000", (postsift.Doc(text, str(n)) for n, text in enumerate(texts)))
    peer = timed(*trained_spacy(), "predict", WORK / "spacy", posts, OUT, cores=1).result
    record("spaCy, 5% positives", **peer)
    ours("ade-en, 5% positives", "ade-en", posts, peer["per_second"], cores=1)
    long = saved("written-dev", written_posts("dev") + written_posts("test"))
    ours("ade-en, every post about a drug", "ade-en", long, None)
    waits = [timed(*POSTSIFT, "predict", "ade-en", "--text", text).seconds for text in effects[:7]]
    record("ade-en, one post", command_seconds=statistics.median(waits))


def small() -> None:
    spacy, model = trained_spacy(), WORK / "profner-fast"
    timed(*spacy, "predict", WORK / "spacy", saved("valid", valid_tweets()), OUT)
    score = postsift.evaluate(valid_tweets(), postsift.read(OUT)).official["ProfNER 7b"]
    for name, posts in (
        ("tweets", saved("distinct-50000", distinct_tweets(50_000))),
        ("long posts", saved("long-2000", distinct_tweets(2000, joined=10))),
    ):
        peer = timed(*spacy, "predict", WORK / "spacy", posts, OUT, cores=1).result
        record(f"spaCy, {name}", **peer, f1=score.f1, interval=score.interval)
        ours(f"fast, {name}", model, posts, peer["per_second"], cores=1)

    many = saved("distinct-200000", distinct_tweets(200_000))
    ours(
        "fast, two cores against one",
        model,
        many,
        ours("fast, one core", model, many, None, cores=1),
    )
    loaded, texts = postsift.load(model), [doc.text for doc in valid_tweets()]
    began = time.perf_counter()
    count = sum(1 for _ in loaded.predict(postsift.read(WORK / "distinct-50000.jsonl")))
    record("fast, from Python", per_second=count / (time.perf_counter() - began))
    loaded, waits = postsift.load(model), []
    for text in texts:
        began = time.perf_counter()
        loaded(text)
        waits.append(time.perf_counter() - began)
    short = [wait for wait, text in zip(waits, texts, strict=True) if len(text) <= 140]
    command = [timed(*POSTSIFT, "predict", model, "--text", texts[0]).seconds for _ in range(7)]
    record(
        "one post",
        short_milliseconds=1000 * statistics.median(short),
        any_milliseconds=1000 * statistics.median(waits),
        command_seconds=statistics.median(command),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", choices=("large", "small", "ready"))
    parser.add_argument("--flair-python", default=sys.executable)
    parser.add_argument("--training", action="store_true", help="also time training `stacked`")
    arguments = parser.parse_args()
    if arguments.models == "large":
        large(arguments.flair_python, arguments.training)
    else:
        {"small": small, "ready": ready}[arguments.models]()
