"""Which settings mattered in a finished search: a functional ANOVA of a Gaussian process.

From a few dozen trials, Optuna's own evaluators often credit a setting without any effect.
"""

import warnings
from typing import Any

import numpy as np

FEWEST_TRIALS = 10
POINTS, SAMPLES = 12, 64  # Along one setting, and of all others.


def logarithmic(bounds: dict[str, Any]) -> bool:
    """Whether a range is best seen so, however it was searched."""
    return bool(bounds["log"] or bounds["high"] > 100 * bounds["low"] > 0)


def importances(search: dict[str, Any]) -> dict[str, float]:
    """Shares that sum to 1, in the order of the space; none where the trials cannot tell."""
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    trials = search["trials"]
    f1 = np.array([trial["validation_f1"] for trial in trials])
    tried = {}
    for name, bounds in search["space"].items():
        values = np.array([trial["settings"][name] for trial in trials], float)
        values = np.log(values) if logarithmic(bounds) else values
        if np.ptp(values):
            tried[name] = (values - values.min()) / np.ptp(values)
    if len(trials) < FEWEST_TRIALS or len(tried) < 2 or not np.ptp(f1):
        return {}
    smooth = kernels.Matern(np.ones(len(tried)), (0.1, 100), nu=2.5)
    kernel = kernels.ConstantKernel(1, (0.1, 30)) * smooth + kernels.WhiteKernel(0.05, (1e-3, 1))
    with warnings.catch_warnings(action="ignore"):  # A setting without effect ends at its bound.
        model = GaussianProcessRegressor(kernel, normalize_y=True)
        model.fit(np.column_stack(list(tried.values())), f1)
    others = np.random.RandomState(0).random_sample((SAMPLES, len(tried)))
    variances = []
    for column in range(len(tried)):
        grid = np.tile(others, (POINTS, 1))
        grid[:, column] = np.repeat(np.linspace(0, 1, POINTS), SAMPLES)
        variances.append(float(model.predict(grid).reshape(POINTS, SAMPLES).mean(1).var()) + 1e-18)
    return {name: share / sum(variances) for name, share in zip(tried, variances, strict=True)}
