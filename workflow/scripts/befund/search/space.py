"""A config's ranges in Optuna's terms."""

from dataclasses import replace
from typing import Any

import optuna

from befund.study.config import Space
from befund.study.settings import Settings

WHOLE_NUMBERS = ("epochs", "batch_size")


def propose(trial: optuna.Trial, space: Space, defaults: Settings) -> Settings:
    values: dict[str, Any] = {}
    for name, r in space.ranges().items():
        if name in WHOLE_NUMBERS:
            step = int(r.step or 1)
            values[name] = trial.suggest_int(name, int(r.low), int(r.high), step=step, log=r.log)
        else:
            value = trial.suggest_float(name, r.low, r.high, step=r.step, log=r.log)
            values[name] = float(f"{value:.12g}")  # Steps of 0.01 give 0.07000000000000001.
    return replace(defaults, **values)


def nearest(space: Space, settings: Settings) -> dict[str, float]:
    """The point of the space that is closest to `settings`."""
    point = {}
    for name, r in space.ranges().items():
        value = min(max(getattr(settings, name), r.low), r.high)
        if r.step:
            value = min(r.high, r.low + round((value - r.low) / r.step) * r.step)
        point[name] = round(value) if name in WHOLE_NUMBERS else value
    return point
