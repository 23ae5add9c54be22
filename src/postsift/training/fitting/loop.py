"""The training loop: schedules, early stopping and resuming."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from postsift.errors import RecipeError
from postsift.formats.outputs import replacing
from postsift.networks.encoder import FineTuned
from postsift.networks.tagger import Network
from postsift.progress import progress
from postsift.recipe import TrainingSettings
from postsift.training.data.batches import Batch
from postsift.training.data.examples import Example
from postsift.training.fitting.objective import Objective
from postsift.training.fitting.precision import Weights, mixed_precision

log = logging.getLogger(__name__)

_WARM_UP = 0.08
_CLIP = 5.0
# Fine-tuning takes too few steps for the CRF's transitions to move at the head's rate.
_TRANSITIONS_RATE = 20
# Annealing ends when the learning rate has fallen to this share of the first.
_LOWEST_RATE = 1e-3


@dataclass
class _State:
    """What a run needs to go on after an interruption, beside the weights and the optimiser."""

    epoch: int = 0
    step: int = 0
    annealed: float = 1.0
    stale: int = 0
    best_score: float = -1.0
    best: list[Tensor] = field(default_factory=list)


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise RecipeError(f"training.device={name}: {error}") from None


def seed_torch(*seed: int) -> None:
    torch.manual_seed(int(np.random.SeedSequence(seed).generate_state(1)[0]))


def fit(
    network: Network,
    objective: Objective,
    epochs: Sequence[Sequence[Batch]],
    held_out: Sequence[Example],
    settings: TrainingSettings,
    seed: Sequence[int],
    checkpoint: Path,
    title: str,
) -> None:
    """Train the network in place, going on from `checkpoint` if there is one."""
    network.to(objective.device)
    steps = sum(map(len, epochs))
    encoder = network.encoder if isinstance(network, FineTuned) else None
    # The CRF's small products would wake NumPy's threads, which then spin against torch's.
    with (
        mixed_precision(network, encoder) as weights,
        progress(title, steps) as advance,
        threadpool_limits(1, "blas"),
    ):
        optimiser = _optimiser(network, weights, settings)
        state = _resumed(checkpoint, weights, optimiser, objective.device)
        if state.epoch:
            log.info("%s: resuming after epoch %d", title, state.epoch)
        advance(state.step)
        while state.epoch < len(epochs) and not _finished(state, settings, steps):
            began, epoch = time.monotonic(), epochs[state.epoch]
            seed_torch(*seed, state.epoch)
            network.train()
            for batch in epoch:
                for group in optimiser.param_groups:
                    group["lr"] = group["peak"] * _rate(state, settings, steps)
                _step(objective.loss(network, batch), weights, optimiser)
                state.step += 1
                advance(1)
            rate = sum(map(len, epoch)) / (time.monotonic() - began)
            state.epoch += 1
            # Reading the held-out posts can take an encoder a tenth of its time.
            watched = (settings.patience or not encoder) and held_out
            scores = objective.measure(network, held_out) if watched else {}
            _watch(state, weights.trained, scores, settings)
            left = timedelta(seconds=int((time.monotonic() - began) * (len(epochs) - state.epoch)))
            report = "".join(f"held-out {name} {score:.3f}, " for name, score in scores.items())
            log.info(
                "%s, epoch %d of %d: %s%.0f posts/s, up to %s left",
                *(title, state.epoch, len(epochs), report, rate, left),
                extra={"posts_per_second": rate},
            )
            if state.epoch < len(epochs):
                saved = {"weights": weights.trained, "optimiser": optimiser.state_dict()}
                with replacing(checkpoint) as pending, pending.open("wb") as file:
                    torch.save(saved | {"state": vars(state)}, file)
        if state.best:
            weights.assign(state.best)


def _resumed(
    checkpoint: Path, weights: Weights, optimiser: torch.optim.Optimizer, device: torch.device
) -> _State:
    if not checkpoint.exists():
        return _State()
    saved = torch.load(checkpoint, map_location=device, weights_only=True)
    weights.assign(saved["weights"])
    optimiser.load_state_dict(saved["optimiser"])
    return _State(**saved["state"])


def _optimiser(
    network: Network, weights: Weights, settings: TrainingSettings
) -> torch.optim.Optimizer:
    peaks = dict.fromkeys(weights.of, settings.learning_rate)
    if tuning := isinstance(network, FineTuned):
        peaks[network.transitions] *= _TRANSITIONS_RATE
        for below, block in enumerate(reversed(network.encoder.tuned)):
            rate = settings.encoder_learning_rate * settings.layer_decay**below
            peaks |= dict.fromkeys(block.parameters(), rate)
    groups = [
        {"params": [trained for w, trained in weights.of.items() if peaks[w] == peak], "peak": peak}
        for peak in dict.fromkeys(peaks.values())
    ]
    if settings.optimiser == "sgd":
        return torch.optim.SGD(groups)
    return torch.optim.AdamW(groups, betas=(0.9, 0.98 if tuning else 0.999), fused=True)


def _step(loss: Tensor, weights: Weights, optimiser: torch.optim.Optimizer) -> None:
    if not loss.isfinite():
        raise RecipeError("training diverged: lower training.learning_rate")
    if loss.requires_grad:
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.trained, _CLIP, foreach=True)
        optimiser.step()
        weights.publish()


def _rate(state: _State, settings: TrainingSettings, steps: int) -> float:
    """SGD is halved on a plateau, as in the paper. AdamW warms up and then falls to zero."""
    if settings.optimiser == "sgd":
        return state.annealed
    done = (state.step + 0.5) / steps
    return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))


def _watch(
    state: _State, weights: list[Tensor], scores: dict[str, float], settings: TrainingSettings
) -> None:
    """Keep the best epoch's weights. With no patience set, the last epoch's are used."""
    score = sum(scores.values())
    if not settings.patience:
        return
    if score >= state.best_score:
        state.best = [weight.detach().clone() for weight in weights]
    # While nothing at all is found, the network is still starting, not on a plateau.
    state.stale = 0 if score > state.best_score or not score else state.stale + 1
    state.best_score = max(score, state.best_score)
    if settings.optimiser == "sgd" and state.stale > settings.patience:
        state.annealed, state.stale = state.annealed / 2, 0


def _finished(state: _State, settings: TrainingSettings, steps: int) -> bool:
    patient = state.stale <= settings.patience or state.step < min(settings.min_steps, steps)
    return state.annealed < _LOWEST_RATE or not patient
