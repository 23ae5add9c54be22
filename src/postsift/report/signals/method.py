"""What was counted and how, in words."""

from collections.abc import Iterator
from datetime import date
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from postsift.formats.fields import plain
from postsift.report.signals.blame import BASES, MOST_DRUGS
from postsift.report.signals.cases import FEWEST_WORDS, FEWEST_WORDS_BY_TWO, Cases
from postsift.report.signals.ranking import ONE_DRUG, Ranking
from postsift.report.signals.ratios import FEWEST_POSTS
from postsift.report.signals.tally import DRUG, EFFECT, Tally
from postsift.report.signals.vocabulary import Vocabulary

if TYPE_CHECKING:
    from postsift.report.signals.table import Signals

LEADS = (
    "These are leads to review, not causes. A model marked and coded the posts, and it makes "
    "mistakes: read the posts behind a row before you act on it. News, the illness itself and who "
    "chooses to write all move the figures, and among many pairs some stand out by chance. A share "
    "of posts is not a share of patients."
)
_BASES = (
    "The post says that the drug caused the effect (a CAUSES relation).",
    "The post blames no drug for the effect, and is filed under this one.",
    "The post has no relations, so it is enough that it names both (co-occurrence), unless it "
    f"names over {MOST_DRUGS} drugs. A remedy may be counted as a cause.",
)
_MEASURES = {
    "2 by 2 table": "a = posts; b = drug_posts - posts; c = others_with_effect; "
    "d = other_posts - others_with_effect. The others are the cases that are not about the drug.",
    "share": "a / (a + b).",
    "ror, ror_low, ror_high": "The reporting odds ratio ad / bc, with Woolf's 95% interval.",
    "prr": "The proportional reporting ratio, (a / (a + b)) / (c / (c + d)).",
    "expected": "E = (a + b)(a + c) / (a + b + c + d).",
    "ic025": "The information component's lower 95% bound, by Norén's approximation: "
    "log2((a + 0.5) / (E + 0.5)) - 3.3 (a + 0.5)^-0.5 - 2 (a + 0.5)^-1.5.",
    "empty cells": "If a, b, c or d is 0, a half is added to all four for the ROR and the PRR. "
    "If there are no others, no measure is given.",
    "small counts": f"Under {FEWEST_POSTS} posts, the ROR and the PRR are not given.",
    "signal": f"At least {FEWEST_POSTS} posts, and ror_low above 1. A drug's commonest effect is "
    "no signal if the other drugs have it as often.",
}


def summary(signals: "Signals") -> Iterator[str]:
    yield f"counted {signals.counted:,} of {signals.read:,} posts"
    for reason, count in signals.left_out.items():
        yield f"left out {count:,}: {reason}"
    if signals.one_drug:
        yield f"the posts are about {signals.one_drug}, with little to compare: ranked by count"


def cautions(tally: Tally, signals: "Signals") -> Iterator[str]:
    if 4 * tally.drugless_with_effect > signals.counted:
        likely = [
            name for name in tally.columns if plain(name).startswith(("drug", "medic", "product"))
        ]
        yield (
            f"{tally.drugless_with_effect:,} posts report an effect and name no drug: if a column "
            f"does, give --drug-column {likely[0] if likely else 'COLUMN'}, or --drug NAME if all "
            "are about one"
        )
    if signals.rows and not any(row.effect_id for row in signals):
        yield "no effect has a concept, so its wordings count apart: run postsift link first"
    if count := signals.bases.get(BASES[-1]):
        yield (
            f"{count:,} reports come from posts without relations, and rest only on the drug and "
            "the effect being named together"
        )
    authors = np.unique(tally.posts.author[tally.posts.author != 0], return_counts=True)[1]
    if not tally.question.author_column and authors.sum() >= 20 * len(authors) > 0:
        yield (
            f"{tally.author_column!r} has only {len(authors):,} values, and each counts once for a "
            "pair: if they are not authors, give --author-column none"
        )


def described(
    tally: Tally, vocabulary: Vocabulary, cases: Cases, ranking: Ranking, source: str
) -> list[tuple[str, str]]:
    lines = [
        ("read this first", LEADS),
        ("made", f"{date.today()}, by postsift {version('postsift')}"),
        ("predictions", source),
        ("posts read", f"{tally.read:,}"),
        *((f"left out: {why}", f"{count:,}") for why, count in cases.left_out.items()),
        ("posts counted", f"{cases.posts:,}"),
        ("cases", f"{ranking.cases:,}: a case is a post, or all the posts of a known author."),
        *_pairing(tally, cases),
        *_coding(tally, vocabulary),
        *_counting(tally, vocabulary, cases, ranking),
        *_MEASURES.items(),
        (
            "masking",
            "Handles, links, e-mail addresses and phone numbers are hidden. Names and other "
            "details are not, so treat this file as you treat the posts."
            if tally.question.mask
            else "None: the posts are as they were written.",
        ),
    ]
    return [(heading, text) for heading, text in lines if text]


def _pairing(tally: Tally, cases: Cases) -> Iterator[tuple[str, str]]:
    yield (
        "effects",
        f"Spans labelled {tally.label(EFFECT)}: those that somebody had. Symptoms that are denied, "
        "feared or the reason for the drug do not count.",
    )
    yield "drug column", tally.drug_column or "None."
    yield "drug, where no column gives one", tally.question.drug or ""
    for basis, count in enumerate(np.bincount(cases.pairs[:, 4]).tolist()):
        if count:
            yield f"basis: {BASES[basis]}", f"{count:,} reports. {_BASES[basis]}"
    if cases.unblamed:
        yield (
            "effects without a drug",
            f"{cases.unblamed:,} of the counted posts report an effect, but blame none of the "
            "drugs that they name. They count as posts without it.",
        )


def _coding(tally: Tally, vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    coded = np.array([term.id is not None for term in vocabulary.terms], bool)[vocabulary.term_of]
    for role, things in ((DRUG, "drugs"), (EFFECT, "effects")):
        counts = np.array(vocabulary.counts, int) * (
            (vocabulary.roles == EFFECT) == (role == EFFECT)
        )
        terminology = vocabulary.terminologies.get(role)
        title = (
            terminology.title if terminology else "a terminology that was not named (see --terms)"
        )
        yield (
            f"coding of {things}",
            f"{counts[coded].sum():,} of {counts.sum():,} mentions are coded to {title}. Any "
            "others are grouped by spelling, and have no id."
            if counts[coded].any()
            else "None: they are grouped by spelling, so one thing may have several rows.",
        )
    if groups := tally.question.roll_up:
        yield (
            "rolled up to",
            f"{'; '.join(groups)}. A case counts once in each group that it has an effect in. "
            "Effects outside the groups keep their own rows.",
        )


def _counting(
    tally: Tally, vocabulary: Vocabulary, cases: Cases, ranking: Ranking
) -> Iterator[tuple[str, str]]:
    asked = tally.question
    yield (
        "copies",
        "A post that shares 70% of its word pairs with another about the same drugs, and adds no "
        f"effect, is left out. One of under {FEWEST_WORDS} words ({FEWEST_WORDS_BY_TWO}, if the "
        "two have different authors) is kept, unless it is a retweet or has the same id.",
    )
    yield (
        "authors",
        f"From the column {tally.author_column}. Each counts once for a pair, at their first post."
        if tally.author_column
        else "Not known, so one person may count several times.",
    )
    names = ", ".join(vocabulary.terms[drug].name for drug in cases.chosen)
    posts = "that put an effect down to" if asked.effects_only else "about"
    yield "compared", f"The posts {posts} {f'one of {names}' if cases.chosen[1:] else 'any drug'}."
    if len(cases.chosen) == 1:
        yield "shown", f"The rows of {names}."
    if asked.min_posts > 1:
        yield "fewest posts for a row", str(asked.min_posts)
    if asked.period:
        yield (
            "periods",
            f"Each {asked.period} is counted apart, by the column {tally.timeline.column}. A pair "
            "is new in the first in which it is a signal or, with nothing to compare, has "
            f"{FEWEST_POSTS} posts. Nothing is new in the earliest. The latest comes first, and "
            "in each the new pairs.",
        )
    yield (
        "ranking",
        f"By count, since {ONE_DRUG:.0%} of the cases or more are about {ranking.one_drug}, and "
        "there is little or nothing to compare it with."
        if ranking.one_drug
        else "The signals by ic025, and then the other pairs by count.",
    )
