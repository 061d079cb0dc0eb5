"""The search: TPE on validation F1, starting from the default settings."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from befund.errors import BefundError
from befund.files import write_json
from befund.search.journal import STUDY, open_journal
from befund.search.pruning import Course, hopeless
from befund.search.space import nearest, propose
from befund.study.jobs import FORMAT, SearchJob
from befund.study.settings import CrfSettings, Settings
from befund.training.curve import Diverged, Epoch

log = logging.getLogger(__name__)

Objective = Callable[[Settings | CrfSettings], Iterator[Epoch]]
Record = dict[str, Any]


def search(job: SearchJob, objective: Objective, sentences: int = 1) -> Record:
    """Run the trials that the journal lacks. Returns the best settings and the history.

    The number of training `sentences` tells how many epochs `min_steps` makes.
    """
    storage = open_journal(job.journal)
    study = optuna.load_study(study_name=STUDY, storage=storage)
    history: list[Record] = []
    for number in range(job.trials):
        trials = study.get_trials(deepcopy=False)
        if number >= len(trials) or not trials[number].state.is_finished():
            # Seeded anew per trial, a search that was interrupted proposes what it would have.
            seed = int(np.random.SeedSequence([job.seed, number]).generate_state(1)[0])
            study.sampler = optuna.samplers.TPESampler(
                seed=seed, n_startup_trials=job.startup_trials
            )
            if not trials:
                start = {name: job.defaults.value(name) for name in job.space.ranges()}
                study.enqueue_trial(nearest(job.space, start))
            if number < len(trials) and trials[number].state == TrialState.RUNNING:
                study_id = storage.get_study_id_from_name(STUDY)
                trial_id = storage.get_trial_id_from_study_id_trial_number(study_id, number)
                trial = optuna.Trial(study, trial_id)  # Its job was killed: take it up again.
            else:
                trial = study.ask()
            study.tell(trial, _run_trial(trial, job, objective, history, sentences))
        history.append(_describe(study.get_trials(deepcopy=False)[number]))
        if number + 1 >= len(trials):
            write_json(job.progress, {"format": FORMAT, "done": len(history), **_best(history)})

    if all(trial["diverged"] for trial in history):
        raise BefundError("every trial diverged; lower the range of `learning_rate`")
    return {**_best(history), "trials": history}


def _run_trial(
    trial: optuna.Trial, job: SearchJob, objective: Objective, history: list[Record], sentences: int
) -> float:
    """A trial scores its best epoch. A diverged one scores 0, which steers the sampler away."""
    proposed = propose(trial, job.space)
    settings = job.defaults.changed(proposed)
    values = settings.in_use() | proposed

    def course(values: Record, f1: list[float]) -> Course:
        return Course(int(job.defaults.changed(values).fitted(sentences).value("epochs")), f1)

    others = [
        course(t["settings"], [epoch["validation_f1"] for epoch in t["curve"]])
        for t in history
        if job.pruning and not t["diverged"]
    ]
    curve: list[Epoch] = []
    diverged = pruned = False
    try:
        for epoch in objective(settings):
            curve.append(epoch)
            so_far = [epoch.validation_f1 for epoch in curve]
            if pruned := job.pruning and hopeless(course(values, so_far), others):
                break
    except Diverged:
        diverged = True
    f1 = 0.0 if diverged else max(epoch.validation_f1 for epoch in curve)
    record = {"settings": values, "diverged": diverged, "pruned": pruned}
    trial.set_user_attr("record", record | {"curve": list(map(asdict, curve))})
    outcome = "diverged" if diverged else f"validation F1 {100 * f1:.1f}"
    outcome += f", stopped after epoch {len(curve)}" * pruned
    described = ", ".join(f"{name} {value:.3g}" for name, value in values.items())
    log.info("trial %d of %d: %s (%s)", trial.number + 1, job.trials, outcome, described)
    return f1


def _describe(trial: FrozenTrial) -> Record:
    return {"trial": trial.number + 1, "validation_f1": trial.value, **trial.user_attrs["record"]}


def _best(history: list[Record]) -> Record:
    return max(history, key=lambda t: (not (t["diverged"] or t["pruned"]), t["validation_f1"]))
