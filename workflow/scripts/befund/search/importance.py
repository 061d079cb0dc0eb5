"""Which settings mattered in a finished search."""

from typing import Any

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution

FEWEST_TRIALS = 8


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
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.25)
    shares = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return {name: shares[name] for name in space}
