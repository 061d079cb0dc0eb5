"""Trials and final runs to an MLflow store: names, settings and scores, and no corpus text."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from time import time
from typing import Any, NamedTuple

from befund.corpus.sentence import ALL_LABELS
from befund.errors import BefundError, first_line
from befund.report.results import Results

KEY = "befund.key"  # The tag by which a later export knows what is there.

Point = tuple[str, float, int]  # A metric's name, value and step.


class Entry(NamedTuple):
    key: str
    name: str
    kind: str
    parameters: dict[str, Any]
    points: list[Point]


def export(results: Results, store: Path) -> int:
    """Adds what the store lacks, and leaves notes and tags alone. Returns how many runs."""
    os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_LOGGING_LEVEL": "WARNING"}
    try:
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException
    except ImportError:
        raise BefundError("MLflow is not installed: run `pip install mlflow`") from None
    try:
        return _add(results, MlflowClient(f"sqlite:///{store.absolute()}"), store)
    except MlflowException as error:
        raise BefundError(f"{store}: MLflow refused it: {first_line(error)}") from None


def _add(results: Results, client: Any, store: Path) -> int:
    from mlflow.entities import Metric, Param, ViewType

    title = results.plan.config.title
    if not (experiment := client.get_experiment_by_name(title)):
        artifacts = store.absolute().with_name("artifacts").as_uri()
        experiment = client.get_experiment(client.create_experiment(title, artifacts))
    if experiment.lifecycle_stage != "active":
        raise BefundError(f"{store}: '{title}' was deleted in MLflow; restore it, or set `title`")
    whole = "attributes.status = 'FINISHED'"
    stored = client.search_runs([experiment.experiment_id], whole, ViewType.ALL, 50_000)
    known = {run.data.tags.get(KEY) for run in stored}
    new = {e.key: e for e in (*_trials(results), *_runs(results)) if e.key not in known}
    for key, name, kind, parameters, points in new.values():
        run = client.create_run(experiment.experiment_id, None, {KEY: key, "kind": kind}, name)
        now = round(1000 * time())
        metrics = [Metric(_name(metric), value, now, step) for metric, value, step in points]
        params = [Param(name, str(value)) for name, value in parameters.items()]
        client.log_batch(run.info.run_id, metrics, params)
        client.set_terminated(run.info.run_id)
    return len(new)


def _name(metric: str) -> str:
    """MLflow reads a name as a path. Other characters stand as their code, and so stay apart."""
    return re.sub(r"[^\w /-]", lambda found: f"-{ord(found[0]):x}-", metric)


def _curve(epochs: list[dict[str, Any]]) -> list[Point]:
    return [(n, e[n], e["epoch"]) for e in epochs for n in ("loss", "validation_f1", "seconds")]


def _trials(results: Results) -> Iterator[Entry]:
    for names, search in results.searches:
        for trial in search["trials"]:
            yield Entry(
                f"{search['key']} {trial['trial']}",
                f"{', '.join(names.values())}, trial {trial['trial']}",
                "trial",
                names | trial["settings"] | {fate: trial[fate] for fate in ("pruned", "diverged")},
                [*_curve(trial["curve"]), ("best_validation_f1", trial["validation_f1"], 0)],
            )
    for names, search in results.populations:
        for number in dict.fromkeys(member["member"] for member in search["members"]):
            points = [
                (name, value, m["generation"])
                for m in search["members"]
                if m["member"] == number
                for name, value in (m["settings"] | {"validation_f1": m["validation_f1"]}).items()
            ]
            name = f"{', '.join(names.values())}, member {number}"
            yield Entry(f"{search['key']} {number}", name, "member", names, points)


def _runs(results: Results) -> Iterator[Entry]:
    table = results.run_table().drop_duplicates(["run", "test", "label"])
    for condition, fold, job in results.finished_runs(results.conditions):
        record = results.record(job.result)
        best = max((epoch["validation_f1"] for epoch in record["curve"]), default=0.0)
        points = [*_curve(record["curve"]), ("best_validation_f1", best, 0)]
        for row in table[table["run"] == job.key].to_dict("records"):
            names = [row["test"], *[row["label"]] * (row["label"] != ALL_LABELS)]
            place = "/".join(name.replace("/", "\\") for name in names)
            points += [(f"test/{place}/{n}", row[n], 0) for n in ("precision", "recall", "f1")]
        parameters = condition.names() | record["settings"] | {"seed": job.seed}
        parameters |= {"fold": fold.number} if fold.number else {}
        yield Entry(job.key, job.title, "final run", parameters, points)
