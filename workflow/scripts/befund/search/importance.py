"""Which settings mattered in a finished search."""

import warnings
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution

FEWEST_TRIALS = 8
TREES = 16


def importances(search: dict[str, Any]) -> dict[str, float]:
    """Shares that sum to 1, in the order of the space; none where the trials cannot tell."""
    trials = search["trials"]
    space: dict[str, BaseDistribution] = {
        name: FloatDistribution(r["low"], r["high"], log=r["log"])
        for name, r in search["space"].items()
        if r["low"] < r["high"]
    }
    if (
        len(trials) < FEWEST_TRIALS
        or len(space) < 2
        or len({t["validation_f1"] for t in trials}) < 2
    ):
        return {}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize")
    study.add_trials(
        optuna.trial.create_trial(
            params={name: trial["settings"][name] for name in space},
            distributions=space,
            value=trial["validation_f1"],
        )
        for trial in trials
    )
    # The default, PED-ANOVA, credits any setting on which TPE happens to have settled.
    evaluator = optuna.importance.FanovaImportanceEvaluator(n_trees=TREES, seed=0)
    with warnings.catch_warnings(action="ignore"):  # Of trees whose trials score alike.
        shares = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return {name: float(shares[name]) for name in space}
