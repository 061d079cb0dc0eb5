"""befund's own search, with and without pruning, replayed on recorded learning curves."""

import math
from statistics import fmean, quantiles, stdev

from befund.search.tpe import search
from befund.study.config import Space
from befund.study.jobs import SearchJob
from befund.study.settings import DEFAULTS, FINE_TUNING
from befund.training.saves import Epoch
from benchmarks import curves
from benchmarks.measure import heading, row

SAMPLER_SEEDS = 50
SPACE = Space(
    learning_rate={"low": 1.3e-5, "high": 1.2e-3, "log": True},
    epochs={"low": 2, "high": 8, "step": 2},
    batch_size={"low": 16, "high": 48, "step": 32},
)


def nearest_curve(table, settings):
    def nearest(name):
        return min(curves.GRID[name], key=lambda x: abs(math.log(x / getattr(settings, name))))

    return table[tuple(map(nearest, curves.GRID))]


def replay(table, folder, seed, trials, *, prune):
    """The steps trained and the best validation F1. A trial takes the nearest recorded curve."""

    def objective(settings):
        recorded = nearest_curve(table, settings)
        per_epoch = recorded["steps"] // recorded["epochs"]
        for epoch, f1 in enumerate(recorded["validation_f1"], 1):
            yield Epoch(epoch, epoch * per_epoch, 0.0, recorded["loss"][epoch - 1], f1)

    how = {"space": SPACE, "defaults": DEFAULTS[FINE_TUNING], "startup_trials": 5, "pruning": prune}
    job = SearchJob.model_construct(folder=folder, seed=seed, trials=trials, **how)
    found = search(job, objective)
    return sum(trial["curve"][-1]["steps"] for trial in found["trials"]), found["validation_f1"]


def pruning(options, scratch):
    heading("curves", "trials", "share of steps", "best F1, unpruned", "lost", "lost, 9th decile")
    for name in curves.TABLES:
        if options.record:
            curves.record(name, options.data)
        table = curves.load(name)
        for trials in (20, 50):
            steps, best = {}, {}
            for prune in (False, True):
                steps[prune], best[prune] = zip(
                    *(
                        replay(table, scratch / f"{name}-{prune}-{seed}", seed, trials, prune=prune)
                        for seed in range(SAMPLER_SEEDS)
                    ),
                    strict=True,
                )
            lost = [100 * (a - b) for a, b in zip(best[False], best[True], strict=True)]
            row(
                *(name, trials, f"{sum(steps[True]) / sum(steps[False]):.2f}"),
                f"{100 * fmean(best[False]):.1f}",
                f"{fmean(lost):.2f} ± {stdev(lost) / len(lost) ** 0.5:.2f}",
                f"{quantiles(lost, n=10)[-1]:.2f}",
            )
