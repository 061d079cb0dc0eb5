"""Points in a config's ranges."""

from collections.abc import Mapping

import optuna

from befund.study.config import Space
from befund.study.settings import WHOLE_NUMBERS


def propose(trial: optuna.Trial, space: Space) -> dict[str, float]:
    values: dict[str, float] = {}
    for name, r in space.ranges().items():
        if name in WHOLE_NUMBERS:
            step = int(r.step or 1)
            values[name] = trial.suggest_int(name, int(r.low), int(r.high), step=step, log=r.log)
        else:
            values[name] = _tidy(trial.suggest_float(name, r.low, r.high, step=r.step, log=r.log))
    return values


def nearest(space: Space, values: Mapping[str, float]) -> dict[str, float]:
    """The point of the space that is closest to `values`."""
    point = {}
    for name, r in space.ranges().items():
        value = min(max(values[name], r.low), r.high)
        if r.step:
            value = min(r.high, r.low + round((value - r.low) / r.step) * r.step)
        point[name] = round(value) if name in WHOLE_NUMBERS else _tidy(value)
    return point


def _tidy(value: float) -> float:
    return float(f"{value:.12g}")  # Steps of 0.01 give 0.07000000000000001.
