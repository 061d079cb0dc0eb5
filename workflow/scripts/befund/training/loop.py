"""The one training function, for trials, final runs, pre-training and `befund train`."""

import logging
import math
from collections.abc import Iterator
from time import perf_counter

import numpy as np
import torch

from befund.errors import BefundError
from befund.study.settings import Schedule, Settings
from befund.training.curve import Diverged, Epoch, best_epoch
from befund.training.indexing import Indices, lengths_of
from befund.training.learner import Learner
from befund.training.optimizer import ClippedAdamW
from befund.training.progress import Progress
from befund.training.saves import Saves, State

log = logging.getLogger(__name__)


def train(
    learner: Learner,
    settings: Settings,
    seed: int,
    saves: Saves | None = None,
    *,
    schedule: Schedule = (),
    back_to_best: bool = False,
) -> Iterator[Epoch]:
    """Train under a new head, pausing after each epoch. To stop early, stop asking.

    A resumed run yields its earlier epochs again.
    """
    torch.manual_seed(seed)
    shuffler = np.random.RandomState(seed)
    learner.begin()
    sentences, examples = len(learner.parts["train"]), len(learner.word_bounds["train"]) - 1
    settings = settings.fitted(sentences)
    state = State(learner, ClippedAdamW(learner), f"{settings} {seed}")
    if saves:
        saves.resume(state)
    start = perf_counter() - state.seconds
    # Passages go into as many batches as their sentences would.
    size = max(1, settings.batch_size * min(1, examples / sentences))
    cuts = np.arange(size, examples - 0.5, size).round().astype(int)
    progress = Progress(settings.epochs * (len(cuts) + 1), state.step)

    for epoch in range(1, settings.epochs + 1):
        batches = np.split(shuffler.permutation(examples), cuts)
        if epoch > len(state.curve):
            now = settings.changed(schedule[epoch - 1]) if schedule else settings
            learner.train()
            for batch in batches[state.step - (epoch - 1) * len(batches) :]:
                state.epoch_loss += _backward(state, batch)
                rate = learning_rate(now, state.step, progress.total)
                if not state.optimizer.step(rate, now.weight_decay, now.layer_decay or 1):
                    if state.best:
                        learner.restore(state.best)
                    raise Diverged(f"training diverged in step {state.step + 1}")
                state.step, state.seconds = state.step + 1, perf_counter() - start
                progress.advance(f"epoch {epoch} of {settings.epochs}")
                if saves:
                    saves.offer()
            score = learner.validate()
            loss, state.epoch_loss = state.epoch_loss / len(batches), 0.0
            state.seconds = perf_counter() - start
            state.curve.append(Epoch(epoch, state.step, state.seconds, loss, score))
            if back_to_best and best_epoch(state.curve).epoch == epoch:
                state.best = learner.snapshot(into=state.best) if epoch < settings.epochs else []
        yield state.curve[epoch - 1]
    if state.best:
        learner.restore(state.best)


def learning_rate(settings: Settings, step: int, steps: int) -> float:
    """Linear from 0 up to the set rate, and linear back to 0."""
    warmup = math.ceil(round(settings.warmup * steps, 6))
    share = step / warmup if step < warmup else (steps - step) / (steps - warmup)
    return settings.learning_rate * share


def _backward(state: State, batch: Indices) -> float:
    """The batch's gradient and loss, in as many pieces as the memory demands."""
    bounds = state.learner.word_bounds["train"]
    while True:
        try:
            total = 0.0
            for piece in np.array_split(batch, min(state.pieces, len(batch))):
                share = lengths_of(bounds, piece).sum() / lengths_of(bounds, batch).sum()
                loss = state.learner.loss(piece) * share
                loss.backward()
                total += loss.item()
            return total
        except torch.OutOfMemoryError:
            if state.pieces >= len(batch):
                raise BefundError("out of GPU memory with one sentence at a time") from None
        state.optimizer.forget_gradients()
        state.pieces *= 2
        log.warning("out of memory: each batch now goes through in %d pieces", state.pieces)
