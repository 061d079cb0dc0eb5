"""befund's own search, with and without pruning, replayed on recorded learning curves."""

import math
import random
from functools import partial
from itertools import product
from statistics import fmean, quantiles, stdev

import numpy as np

from befund.search.tpe import search
from befund.study.config import Space
from befund.study.jobs import SearchJob
from befund.study.recipes import settings_for
from befund.study.settings import FINE_TUNING
from befund.training.curve import Epoch
from benchmarks import curves
from benchmarks.measure import heading, row

SAMPLER_SEEDS = 30
RATES = curves.GRID["learning_rate"]
SPACE = Space(
    learning_rate={"low": RATES[0], "high": RATES[-1], "log": True},
    epochs={"low": 2, "high": 8, "step": 2},
    batch_size={"low": 16, "high": 48, "step": 32},
)


def objective(table, noise, settings):
    """Between the curves of the two nearest learning rates, with noise of its own on each epoch."""
    recorded = [table[rate, settings.epochs, settings.batch_size] for rate in RATES]
    rng, at = random.Random(str(settings)), math.log(settings.learning_rate)
    for epoch in range(1, settings.epochs + 1):
        f1 = np.interp(at, np.log(RATES), [row["validation_f1"][epoch - 1] for row in recorded])
        steps = epoch * recorded[0]["steps"] // settings.epochs
        yield Epoch(epoch, steps, 0.0, 0.0, float(f1) + rng.gauss(0, noise / 100))


def replay(table, noise, folder, seed, trials, *, prune):
    """The steps trained, and the best validation F1."""
    how = {
        "space": SPACE,
        "defaults": settings_for("bert", FINE_TUNING, {}),
        "startup_trials": 5,
        "pruning": prune,
    }
    job = SearchJob.model_construct(folder=folder, seed=seed, trials=trials, **how)
    found = search(job, partial(objective, table, noise))
    return sum(trial["curve"][-1]["steps"] for trial in found["trials"]), found["validation_f1"]


def pruning(options, scratch):
    if options.record:
        curves.record(options.data)
    table = curves.load()
    heading("noise", "trials", "share of steps", "best F1, unpruned", "lost", "lost, 9th decile")
    for noise, trials in product((0, 0.5), (20, 50)):
        steps, best = {}, {}
        for prune in (False, True):
            searches = (
                replay(table, noise, scratch / f"{noise}-{prune}-{seed}", seed, trials, prune=prune)
                for seed in range(SAMPLER_SEEDS)
            )
            steps[prune], best[prune] = zip(*searches, strict=True)
        lost = [100 * (a - b) for a, b in zip(best[False], best[True], strict=True)]
        row(
            *(noise, trials, f"{sum(steps[True]) / sum(steps[False]):.2f}"),
            f"{100 * fmean(best[False]):.1f}",
            f"{fmean(lost):.2f} ± {stdev(lost) / len(lost) ** 0.5:.2f}",
            f"{quantiles(lost, n=10)[-1]:.2f}",
        )
