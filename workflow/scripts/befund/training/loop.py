"""The one training function, for trials, final runs and `befund train`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter

import numpy as np
import torch

from befund.corpus.sentence import ALL_LABELS
from befund.scoring.strict import count
from befund.study.settings import Settings
from befund.training.optimizer import ClippedAdamW
from befund.training.progress import Progress
from befund.training.tagger import Tagger


class Diverged(Exception):
    """The loss or its gradient stopped being a number."""


@dataclass(frozen=True)
class Epoch:
    epoch: int
    steps: int  # Since the start, like `seconds`.
    seconds: float
    loss: float
    validation_f1: float


def train(tagger: Tagger, settings: Settings, seed: int) -> Iterator[Epoch]:
    """Train under a new head, pausing after each epoch. To stop early, stop asking."""
    start = perf_counter()
    torch.manual_seed(seed)
    shuffler = np.random.RandomState(seed)
    tagger.new_head()

    optimizer = ClippedAdamW(tagger, settings.weight_decay)
    examples = len(tagger.word_bounds["train"]) - 1
    batch_starts = range(0, examples, settings.batch_size)
    progress = Progress(settings.epochs * len(batch_starts))
    gold = [sentence.spans for sentence in tagger.parts["validation"]]

    for epoch in range(1, settings.epochs + 1):
        tagger.train()
        order = shuffler.permutation(examples)
        total_loss = 0.0
        for first in batch_starts:
            loss = tagger.loss(order[first : first + settings.batch_size])
            loss.backward()  # type: ignore[no-untyped-call]
            if not optimizer.step(learning_rate(settings, progress.done, progress.total)):
                raise Diverged(f"training diverged in step {progress.done + 1}")
            total_loss += loss.item()
            progress.advance(f"epoch {epoch} of {settings.epochs}")
        f1 = count(gold, tagger.predict("validation"))[ALL_LABELS].f1
        yield Epoch(
            epoch, progress.done, perf_counter() - start, total_loss / len(batch_starts), f1
        )


def learning_rate(settings: Settings, step: int, steps: int) -> float:
    """Linear from 0 up to the set rate, and linear back to 0."""
    warmup = math.ceil(round(settings.warmup * steps, 6))
    share = step / warmup if step < warmup else (steps - step) / (steps - warmup)
    return settings.learning_rate * share
