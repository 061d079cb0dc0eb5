"""Stops a trial that lags, without favouring short schedules or long ones.

After the same epoch, a short schedule is ahead: its learning rate has already decayed. After the
same share of the schedule, a long one is: it has made more steps. So a trial must lag by both.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

QUANTILE = 2 / 3  # Only the leading third goes on.
FEWEST_RIVALS = 3


class Course(NamedTuple):
    epochs: int  # As scheduled.
    f1: list[float]  # On validation data, after each epoch so far.


def hopeless(trial: Course, others: list[Course]) -> bool:
    done = len(trial.f1)

    def lags(points: Iterable[tuple[Course, int]]) -> bool:
        rivals = [max(other.f1[:epoch]) for other, epoch in points if epoch <= len(other.f1)]
        return len(rivals) >= FEWEST_RIVALS and max(trial.f1) < float(np.quantile(rivals, QUANTILE))

    return (
        done < trial.epochs
        and lags((other, min(done, other.epochs)) for other in others)
        and lags((other, math.ceil(done * other.epochs / trial.epochs)) for other in others)
    )
