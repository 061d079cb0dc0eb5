"""What has finished of a plan, read from disk once."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from befund.corpus.parquet import read_sentences, read_spans
from befund.corpus.sentence import ALL_LABELS, Sentence, Span, judged
from befund.report.arena import Arena, Run, System
from befund.scoring.strict import count
from befund.search.importance import importances
from befund.study.config import BUILT_IN_SEARCH, UNTUNED
from befund.study.jobs import SplitJob, TrainJob
from befund.study.naming import slug
from befund.study.plan import Condition, Fold, Plan
from befund.study.records import read_record
from befund.study.runs import evaluate
from befund.study.settings import FINE_TUNING

RUN_COLUMNS = ["experiment", "train", "model", "method", "tuning", "seed", "test", "label"]
RUN_COLUMNS += ["precision", "recall", "f1", "support", "alignment", "fold", "run"]

Sides = tuple[list[list[Span]], list[list[Span]]]


class Results:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.record = cache(read_record)
        self._sentences = cache(lambda path: read_sentences(path, offsets=False))
        self._spans = cache(read_spans)
        self.finished = {key: job for key, job in plan.runs.items() if job.result.exists()}
        for key in self.finished:
            if not plan.evaluations[key].output.exists():
                evaluate(plan.evaluations[key])

        # Conditions that several experiments share come once.
        distinct = {
            (c.alignment, c.train, c.tests, c.model, c.tuning, c.keys()): c
            for c in plan.conditions[::-1]
        }
        self.conditions = [c for c in plan.conditions if c in distinct.values()]
        self._namesakes = Counter(_namesake(c) for c in self.conditions)
        self.views: dict[tuple[str, str | None, int], Arena] = {}  # With or without systems.
        for condition in self.conditions:
            for corpus in condition.tests:
                self._enter(condition, corpus)
        self.arenas = [arena for arena in self.views.values() if arena.systems]

    def part(self, data: SplitJob, name: str) -> list[Sentence]:
        return self._sentences(data.part(name))

    def setup(self, condition: Condition) -> str:
        method = "fine-tuned" if condition.method == FINE_TUNING else "frozen"
        tuning = {UNTUNED: "default", BUILT_IN_SEARCH: "optimised"}.get(
            condition.tuning, condition.tuning
        )
        ambiguous = self._namesakes[_namesake(condition)] > 1
        return f"{method}, {tuning}" + f" ({condition.experiment})" * ambiguous

    def trained_on(self, condition: Condition) -> str:
        aligned = f" ({condition.alignment})" if condition.alignment else ""
        return "+".join(condition.train) + aligned

    def named(self, arena: Arena, name: str, title: str) -> tuple[str, str]:
        """The file name and the title of an item that each arena has."""
        if len(self.views) == 1:
            return name, title
        number = list(self.views.values()).index(arena) + 1
        return f"{name}-{number}-{slug(arena.name)}".rstrip("-"), f"{title}: {arena.name}"

    @cached_property
    def searches(self) -> list[tuple[dict[str, str], dict[str, Any]]]:
        """Each finished search's names and record."""
        found: dict[object, tuple[dict[str, str], dict[str, Any]]] = {}
        for c in self.conditions:
            for fold in c.folds:
                if fold.search and fold.search.result.exists():
                    train = self.trained_on(c) + (f", fold {fold.number}" if fold.number else "")
                    names = {"train": train, "model": c.model, "setup": self.setup(c)}
                    found[fold.search.result, c.model] = names, self._search(fold.search.result)
        return list(found.values())

    def _search(self, path: Path) -> dict[str, Any]:
        return self.record(path) | {"importances": importances(self.record(path))}

    def missing(self) -> list[dict[str, str]]:
        return [
            condition.names() | {"fold": str(fold.number or ""), "seeds": ", ".join(seeds)}
            for condition in self.plan.conditions
            for fold in condition.folds
            if (seeds := [str(n) for n, job in fold.runs.items() if job.key not in self.finished])
        ]

    def run_table(self) -> pd.DataFrame:
        rows = [
            condition.names()
            | {"seed": job.seed, "test": corpus, "label": label, **counts.scores()}
            | {"alignment": condition.alignment or "", "fold": fold.number or "", "run": job.key}
            for condition, fold, job in self.finished_runs(self.plan.conditions)
            for corpus, data in fold.data.items()
            for label, counts in count(*self._test(job, data)).items()
        ]
        return pd.DataFrame(rows, columns=RUN_COLUMNS)

    def finished_runs(
        self, conditions: list[Condition]
    ) -> Iterator[tuple[Condition, Fold, TrainJob]]:
        for condition in conditions:
            for fold in condition.folds:
                yield from (
                    (condition, fold, j) for j in fold.runs.values() if j.key in self.finished
                )

    def _enter(self, condition: Condition, corpus: str) -> None:
        datasets = [fold.data[corpus] for fold in condition.folds]
        if not all(data.output.exists() for data in datasets):
            return
        if (key := (corpus, condition.alignment, len(datasets))) not in self.views:
            gold = [sentence for data in datasets for sentence in self.part(data, "test")]
            self.views[key] = Arena(corpus, condition.alignment, datasets, gold)
        arena, seen = self.views[key], corpus in condition.train
        by_seed = (
            [fold.runs[seed] for fold in condition.folds] for seed in condition.folds[0].runs
        )
        runs = [
            self._run(jobs, datasets, seen)
            for jobs in by_seed
            if all(job.key in self.finished for job in jobs)
        ]
        alone = (
            condition.train == (corpus,)
            and not self.plan.config.experiments[condition.experiment].across
        )
        who = condition.model if alone else f"{condition.model} on {'+'.join(condition.train)}"
        system = System(condition, who, self.setup(condition), seen, runs)
        twins = (s for s in arena.systems if s.model == system.model and s.setup == system.setup)
        if runs and all(twin.condition.keys() != condition.keys() for twin in twins):
            arena.systems.append(system)

    def _run(self, jobs: list[TrainJob], datasets: list[SplitJob], seen: bool) -> Run:
        folds = list(zip(jobs, datasets, strict=True))
        tests = [self._test(job, data) for job, data in folds]
        validations = [self._validation(job, data if seen else None) for job, data in folds]
        return Run(
            jobs[0].seed,
            [self.record(job.result) for job in jobs],
            *_joined(tests),
            [count(*sides)[ALL_LABELS].f1 for sides in tests],
            count(*_joined(validations))[ALL_LABELS].f1,
        )

    def _test(self, job: TrainJob, data: SplitJob) -> Sides:
        return judged(self.part(data, "test"), self._spans(job.predictions(data.test_name)))

    def _validation(self, job: TrainJob, only: SplitJob | None) -> Sides:
        predicted, sides = iter(self._spans(job.predictions("validation"))), []
        for data in job.data:
            gold = self.part(data, "validation")
            found = [next(predicted) for _ in gold]
            if only is None or only.key == data.key:
                sides.append(judged(gold, found))
        return _joined(sides)


def _joined(pieces: list[Sides]) -> Sides:
    return [s for gold, _ in pieces for s in gold], [s for _, found in pieces for s in found]


def _namesake(c: Condition) -> tuple[object, ...]:
    return c.alignment, len(c.folds), c.train, c.model, c.method, c.tuning
