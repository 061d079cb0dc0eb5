"""The one training function, for trials, final runs and `befund train`."""

import logging
import math
from collections.abc import Iterator, Sequence
from time import perf_counter

import numpy as np
import torch

from befund.corpus.sentence import ALL_LABELS, judged
from befund.errors import BefundError
from befund.scoring.strict import count
from befund.study.settings import Settings
from befund.training.indexing import Indices, lengths_of
from befund.training.optimizer import ClippedAdamW
from befund.training.progress import Progress
from befund.training.saves import Epoch, Saves, State
from befund.training.tagger import Tagger

log = logging.getLogger(__name__)


class Diverged(Exception):
    """The loss or its gradient stopped being a number."""


def train(
    tagger: Tagger,
    settings: Settings,
    seed: int,
    saves: Saves | None = None,
    *,
    back_to_best: bool = False,
) -> Iterator[Epoch]:
    """Train under a new head, pausing after each epoch. To stop early, stop asking.

    A resumed run yields its earlier epochs again.
    """
    torch.manual_seed(seed)
    shuffler = np.random.RandomState(seed)
    tagger.new_head()
    state = State(tagger, ClippedAdamW(tagger, settings.weight_decay), f"{settings} {seed}")
    if saves:
        saves.resume(state)
    start = perf_counter() - state.seconds
    examples = len(tagger.word_bounds["train"]) - 1
    batch_starts = range(0, examples, settings.batch_size)
    progress = Progress(settings.epochs * len(batch_starts), state.step)

    for epoch in range(1, settings.epochs + 1):
        order = shuffler.permutation(examples)
        if epoch > len(state.curve):
            tagger.train()
            for first in batch_starts[state.step - (epoch - 1) * len(batch_starts) :]:
                state.epoch_loss += _backward(state, order[first : first + settings.batch_size])
                if not state.optimizer.step(learning_rate(settings, state.step, progress.total)):
                    if state.best:
                        tagger.restore(state.best)
                    raise Diverged(f"training diverged in step {state.step + 1}")
                state.step, state.seconds = state.step + 1, perf_counter() - start
                progress.advance(f"epoch {epoch} of {settings.epochs}")
                if saves:
                    saves.offer(state)
            f1 = validation_f1(tagger)
            loss, state.epoch_loss = state.epoch_loss / len(batch_starts), 0.0
            state.curve.append(Epoch(epoch, state.step, perf_counter() - start, loss, f1))
            if back_to_best and best_epoch(state.curve).epoch == epoch:
                state.best = tagger.snapshot(into=state.best) if epoch < settings.epochs else []
        yield state.curve[epoch - 1]
    if state.best:
        tagger.restore(state.best)


def validation_f1(tagger: Tagger) -> float:
    return count(*judged(tagger.parts["validation"], tagger.predict("validation")))[ALL_LABELS].f1


def best_epoch(curve: Sequence[Epoch]) -> Epoch:
    return max(curve, key=lambda epoch: (epoch.validation_f1, epoch.epoch))


def learning_rate(settings: Settings, step: int, steps: int) -> float:
    """Linear from 0 up to the set rate, and linear back to 0."""
    warmup = math.ceil(round(settings.warmup * steps, 6))
    share = step / warmup if step < warmup else (steps - step) / (steps - warmup)
    return settings.learning_rate * share


def _backward(state: State, batch: Indices) -> float:
    """The batch's gradient and loss, in as many pieces as the memory demands."""
    bounds = state.tagger.word_bounds["train"]
    while True:
        try:
            total = 0.0
            for piece in np.array_split(batch, min(state.pieces, len(batch))):
                share = lengths_of(bounds, piece).sum() / lengths_of(bounds, batch).sum()
                loss = state.tagger.loss(piece) * share
                loss.backward()
                total += loss.item()
            return total
        except torch.OutOfMemoryError:
            if state.pieces >= len(batch):
                raise BefundError("out of GPU memory with one sentence at a time") from None
        state.optimizer.forget_gradients()
        state.pieces *= 2
        log.warning("out of memory: each batch now goes through in %d pieces", state.pieces)
