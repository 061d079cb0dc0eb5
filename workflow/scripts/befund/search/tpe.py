"""The search: TPE on validation F1, starting from the default settings."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import asdict
from time import perf_counter
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from befund.errors import BefundError
from befund.search.journal import STUDY, open_journal
from befund.search.space import nearest, propose
from befund.study.jobs import SearchJob
from befund.study.settings import Settings
from befund.training.loop import Diverged, Epoch

log = logging.getLogger(__name__)

Objective = Callable[[Settings], Iterator[Epoch]]


def search(job: SearchJob, objective: Objective) -> dict[str, Any]:
    """Run the trials that the journal lacks. Returns the best settings and the history."""
    with open_journal(job.journal) as storage:
        study = optuna.load_study(study_name=STUDY, storage=storage)
        for number in range(job.trials):
            trials = study.get_trials(deepcopy=False)
            if number < len(trials) and trials[number].state.is_finished():
                continue
            # Seeded anew per trial, a search that was interrupted proposes what it would have.
            seed = int(np.random.SeedSequence([job.seed, number]).generate_state(1)[0])
            study.sampler = optuna.samplers.TPESampler(
                seed=seed, n_startup_trials=job.startup_trials
            )
            if not trials:
                study.enqueue_trial(nearest(job.space, job.defaults))
            if number < len(trials) and trials[number].state == TrialState.RUNNING:
                study_id = storage.get_study_id_from_name(STUDY)
                trial_id = storage.get_trial_id_from_study_id_trial_number(study_id, number)
                trial = optuna.Trial(study, trial_id)  # Its job was killed: run it again.
            else:
                trial = study.ask()
            study.tell(trial, _run_trial(trial, job, objective))
        history = list(map(_describe, study.get_trials(deepcopy=False)[: job.trials]))

    if all(trial["diverged"] for trial in history):
        raise BefundError("every trial diverged; lower the range of `learning_rate`")
    best = max(history, key=lambda trial: (not trial["diverged"], trial["validation_f1"]))
    return {**best, "trials": history}


def _run_trial(trial: optuna.Trial, job: SearchJob, objective: Objective) -> float:
    """A diverged trial scores 0, which steers the sampler away from it."""
    settings = propose(trial, job.space, job.defaults)
    start = perf_counter()
    curve: list[Epoch] = []
    diverged = False
    try:
        curve.extend(objective(settings))
    except Diverged:
        diverged = True
    f1 = 0.0 if diverged else max(epoch.validation_f1 for epoch in curve)
    record = {
        "settings": asdict(settings),
        "diverged": diverged,
        "seconds": perf_counter() - start,
        "curve": list(map(asdict, curve)),
    }
    trial.set_user_attr("record", record)
    outcome = "diverged" if diverged else f"validation F1 {100 * f1:.1f}"
    described = ", ".join(f"{name} {value:.3g}" for name, value in asdict(settings).items())
    log.info("trial %d of %d: %s (%s)", trial.number + 1, job.trials, outcome, described)
    return f1


def _describe(trial: FrozenTrial) -> dict[str, Any]:
    return {"trial": trial.number + 1, "validation_f1": trial.value, **trial.user_attrs["record"]}
