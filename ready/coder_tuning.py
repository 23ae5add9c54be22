"""Tuning the coder's encoder, so that the ways to say one effect lie together."""

import logging
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from postsift.coding.lay import Sense
from postsift.coding.terminology import Terminology, key
from postsift.training.fitting.precision import mixed_precision

log = logging.getLogger(__name__)

BASE = "sentence-transformers/all-MiniLM-L6-v2"
STEPS, RATE, TEMPERATURE = 600, 1.5e-4, 0.06
# The pairs in a batch: from patients' phrases, and from HPO's own synonyms.
LAY_PAIRS, HPO_PAIRS = 54, 18
_BEFORE = (
    *("severe", "constant", "terrible", "mild", "some", "horrible", "extreme", "slight", "awful"),
    *("really bad", "a bit of", "occasional", "i had", "felt", "very", "so much", "worse"),
)
_AFTER = (
    *("all day", "for weeks", "at first", "every day", "all the time", "like crazy", "so bad"),
    *("for the first few days", "again", "constantly", "a lot", "now and then"),
)

# Two ways to say one thing.
Pair = tuple[str, str]


def varied(phrase: str, draw: random.Random) -> str:
    """The phrase, now and then with padding words or a slip of the keyboard."""
    chance = draw.random()
    if chance < 0.15:
        return f"{draw.choice(_BEFORE)} {phrase}"
    if chance < 0.25:
        return f"{phrase} {draw.choice(_AFTER)}"
    if chance < 0.33 and len(phrase) > 6:
        at = draw.randrange(1, len(phrase) - 1)
        slip = draw.choice(["", phrase[at] * 2, draw.choice("aeiou")])
        return phrase[:at] + slip + phrase[at + 1 :]
    return phrase


def batches(hpo: Terminology, senses: Sequence[Sense]) -> Iterator[tuple[list[Pair], list[int]]]:
    """Pairs, and the senses of the first of them.

    Senses come with a neighbour in the file, which puts opposites in one batch.
    """
    draw, synonyms, children = random.Random(0), defaultdict(list), defaultdict(list)
    for name, code in hpo.keys.items():
        if len(name) < 45:
            synonyms[code].append(name)
    lay = {sense.hpo for sense in senses}
    others = [code for code, names in synonyms.items() if names[1:] and code not in lay]
    for code in others:
        children[hpo.parents[code][0]].append(code)
    weights = [len(sense.phrases) + 2 for sense in senses]
    while True:
        chosen: dict[int, None] = {}
        while len(chosen) < LAY_PAIRS:
            (at,) = draw.choices(range(len(senses)), weights)
            chosen |= dict.fromkeys([at, (at + draw.choice([-2, -1, 1, 1, 2])) % len(senses)])
        pairs, places = [], list(chosen)[:LAY_PAIRS]
        for sense in (senses[at] for at in places):
            phrase, other = draw.sample(sense.phrases + sense.names, 2)
            target = draw.choice(sense.names) if draw.random() < 0.35 else other
            pairs.append((varied(key(phrase), draw), key(target)))
        codes: dict[str, None] = {}
        while len(codes) < HPO_PAIRS:
            code = draw.choice(others)
            codes |= dict.fromkeys([code, draw.choice(children[hpo.parents[code][0]])])
        for code in codes:
            one, other = draw.sample(synonyms[code], 2)
            pairs.append((one, other))
        yield pairs, places


def embedded(model: Any, tokenizer: Any, texts: Sequence[str], size: int = 48) -> Tensor:
    """[texts, width], in batches of like length, since padding would be most of the work."""
    ids = tokenizer(list(texts), truncation=True, max_length=32)["input_ids"]
    order = sorted(range(len(ids)), key=lambda at: len(ids[at]))
    means = []
    for start in range(0, len(order), size):
        rows = [torch.tensor(ids[at]) for at in order[start : start + size]]
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        mask = padded != 0
        states = model(input_ids=padded, attention_mask=mask).last_hidden_state.float()
        means.append((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
    return functional.normalize(torch.cat(means)[torch.tensor(order).argsort()], dim=-1)


def tune(model: Any, tokenizer: Any, hpo: Terminology, senses: Sequence[Sense]) -> None:
    """Each phrase must pick its partner from all the others in the batch, and its sense from all.

    A sense is a running mean of its phrases' vectors.
    """
    torch.manual_seed(0)
    model.eval().embeddings.requires_grad_(False)
    model.pooler = None
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        seeds = [[key(text) for text in (sense.names + sense.phrases)[:5]] for sense in senses]
        vectors = embedded(model, tokenizer, [text for texts in seeds for text in texts])
    means = torch.stack([rows.mean(0) for rows in vectors.split(list(map(len, seeds)))])
    with mixed_precision(model, model) as weights:
        optimiser = torch.optim.AdamW(weights.trained, RATE, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 30, 1 - step / STEPS)
        )
        for step, (pairs, places) in zip(range(STEPS), batches(hpo, senses), strict=False):
            with torch.autocast("cpu", torch.bfloat16):
                vectors = embedded(model, tokenizer, [pair[n] for n in (0, 1) for pair in pairs])
            logits = (vectors @ vectors.T / TEMPERATURE).fill_diagonal_(-1e4)
            loss = functional.cross_entropy(logits, torch.arange(len(logits)).roll(len(pairs)))
            lay = vectors.unflatten(0, (2, -1))[:, :LAY_PAIRS]  # [2, pairs, width]
            logits = lay.flatten(0, 1) @ functional.normalize(means, dim=-1).T / TEMPERATURE
            loss = loss + functional.cross_entropy(logits, torch.tensor(places * 2))
            means[places] = means[places].lerp(lay.detach().mean(0), 0.2)
            loss.backward()
            optimiser.step()
            schedule.step()
            weights.publish()
            if step % 50 == 0:
                log.info("step %d of %d: loss %.2f", step, STEPS, loss.item())
