"""The course of a run, epoch by epoch. Free of torch."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Epoch:
    epoch: int
    steps: int  # Since the start, like `seconds`.
    seconds: float
    loss: float
    validation_f1: float


class Diverged(Exception):
    """The loss or its gradient stopped being a number."""


def best_epoch(curve: Sequence[Epoch]) -> Epoch:
    return max(curve, key=lambda epoch: (epoch.validation_f1, epoch.epoch))
