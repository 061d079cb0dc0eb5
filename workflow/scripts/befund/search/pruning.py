"""Stops a trial that lags behind the earlier ones at the same share of their schedules.

Comparing by epoch would favour short schedules, whose learning rate has already decayed.
This errs the other way: a short schedule that would win narrowly can be stopped.
"""

from typing import NamedTuple

import numpy as np

QUANTILE = 2 / 3  # Only the leading third goes on.
FEWEST_RIVALS = 3


class Course(NamedTuple):
    epochs: int  # As scheduled.
    f1: list[float]  # On validation data, after each epoch so far.


def hopeless(trial: Course, others: list[Course]) -> bool:
    done = len(trial.f1)
    # Rounded down, so that no rival has come further in its schedule.
    reached = ((other, done * other.epochs // trial.epochs) for other in others)
    rivals = [max(other.f1[:epoch]) for other, epoch in reached if 0 < epoch <= len(other.f1)]
    return (
        done < trial.epochs
        and len(rivals) >= FEWEST_RIVALS
        and max(trial.f1) < float(np.quantile(rivals, QUANTILE))
    )
