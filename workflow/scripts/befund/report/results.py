"""What has finished of a plan, read from disk once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import pandas as pd

from befund.corpus.parquet import read_sentences, read_spans
from befund.corpus.sentence import ALL_LABELS, Sentence, Span, judged
from befund.errors import BefundError
from befund.report.arena import ENSEMBLE, Arena, Run, System
from befund.scoring.strict import count
from befund.scoring.vote import majority
from befund.search.importance import importances
from befund.study.config import BUILT_IN_SEARCH, UNTUNED
from befund.study.jobs import SplitJob, TrainJob
from befund.study.naming import slug
from befund.study.plan import Condition, Fold, Plan
from befund.study.records import read_record
from befund.study.runs import evaluate
from befund.study.settings import BILSTM, CRF, FEATURE_EXTRACTION, FINE_TUNING

RUN_COLUMNS = ["experiment", "train", "model", "method", "tuning", "seed", "test", "label"]
RUN_COLUMNS += ["precision", "recall", "f1", "support", "alignment", "fold", "run"]

METHODS = {
    FINE_TUNING: "fine-tuned",
    FEATURE_EXTRACTION: "frozen",
    CRF: "on features",
    BILSTM: "from scratch",
}

Search = tuple[dict[str, str], dict[str, Any]]  # Its names, and its record.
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
            (c.alignment, c.train, c.tests, c.model, c.tuning, c.run_keys): c
            for c in plan.conditions[::-1]
        }
        self.conditions = [c for c in plan.conditions if c in distinct.values()]
        self._namesakes = Counter(_namesake(c) for c in self.conditions)
        experiments = plan.config.experiments
        self._voting = {c.run_keys for c in plan.conditions if experiments[c.experiment].ensemble}
        self.views: dict[tuple[str, str | None, int], Arena] = {}  # With or without systems.
        for condition in self.conditions:
            for corpus in condition.tests:
                self._enter(condition, corpus)
        self.arenas = [arena for arena in self.views.values() if arena.systems]

    def part(self, data: SplitJob, name: str) -> list[Sentence]:
        return self._sentences(data.part(name))

    def require_some(self) -> None:
        if not self.views:
            folder = self.plan.results
            raise BefundError(f"{folder} holds nothing of this study yet; run `snakemake` first")

    def setup(self, condition: Condition) -> str:
        tuning = {UNTUNED: "default", BUILT_IN_SEARCH: "optimised"}.get(
            condition.tuning, condition.tuning
        )
        ambiguous = self._namesakes[_namesake(condition)] > 1
        return f"{METHODS[condition.method]}, {tuning}" + f" ({condition.experiment})" * ambiguous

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
    def searches(self) -> list[Search]:
        """Those by TPE that have finished."""
        found = self._searches(population=False)
        return [(names, record | {"importances": importances(record)}) for names, record in found]

    @cached_property
    def populations(self) -> list[Search]:
        return self._searches(population=True)

    def _searches(self, *, population: bool) -> list[Search]:
        found: dict[object, Search] = {}
        for c in self.conditions:
            for fold in c.folds:
                if (job := fold.search) and job.population == population and job.result.exists():
                    train = self.trained_on(c) + (f", fold {fold.number}" if fold.number else "")
                    names = {"train": train, "model": c.model, "setup": self.setup(c)}
                    found[job.result, c.model] = names, self.record(job.result) | {"key": job.key}
        return list(found.values())

    def missing(self) -> list[dict[str, str]]:
        return [
            condition.names() | {"fold": str(fold.number or ""), "seeds": ", ".join(seeds)}
            for condition in self.plan.conditions
            for fold in condition.folds
            if (seeds := [str(n) for n, job in fold.runs.items() if job.key not in self.finished])
        ]

    def run_table(self) -> pd.DataFrame:
        voters = [(c, fold, [job]) for c, fold, job in self.finished_runs(self.plan.conditions)]
        voters += [
            (c, fold, list(fold.runs.values()))
            for c in self.plan.conditions
            for fold in c.folds
            if self.plan.config.experiments[c.experiment].ensemble and self._complete(c)
        ]
        rows = [
            condition.names()
            | {"seed": jobs[0].seed, "run": jobs[0].key}
            | {"test": corpus, "label": label, **counts.scores()}
            | {"alignment": condition.alignment or "", "fold": fold.number or ""}
            # Another method, so that no mean over a condition's rows takes it in.
            | (
                {"method": f"{condition.method} {ENSEMBLE}", "seed": "", "run": ""}
                if jobs[1:]
                else {}
            )
            for condition, fold, jobs in voters
            for corpus, data in fold.data.items()
            for label, counts in count(*self._test(jobs, data)).items()
        ]
        return pd.DataFrame(rows, columns=RUN_COLUMNS)

    def _complete(self, condition: Condition) -> bool:
        return all(key in self.finished for key in condition.run_keys)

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
            self._run([[job] for job in jobs], datasets, seen)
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
        if runs and all(twin.condition.run_keys != condition.run_keys for twin in twins):
            arena.systems.append(system)
            if condition.run_keys in self._voting and self._complete(condition):
                vote = self._run([list(f.runs.values()) for f in condition.folds], datasets, seen)
                setup = f"{system.setup}, {ENSEMBLE}"
                arena.systems.append(replace(system, setup=setup, runs=[vote]))

    def _run(self, folds: list[list[TrainJob]], datasets: list[SplitJob], seen: bool) -> Run:
        """Each fold has one job, or all of its seeds to vote."""
        pairs = list(zip(folds, datasets, strict=True))
        tests = [self._test(jobs, data) for jobs, data in pairs]
        validations = [self._validation(jobs, data if seen else None) for jobs, data in pairs]
        return Run(
            ENSEMBLE if folds[0][1:] else folds[0][0].seed,
            [self.record(job.result) for jobs in folds for job in jobs],
            *_joined(tests),
            [count(*sides)[ALL_LABELS].f1 for sides in tests],
            count(*_joined(validations))[ALL_LABELS].f1,
        )

    def _predicted(self, jobs: list[TrainJob], part: str) -> list[list[Span]]:
        found = [self._spans(job.predictions(part)) for job in jobs]
        return majority(found) if found[1:] else found[0]

    def _test(self, jobs: list[TrainJob], data: SplitJob) -> Sides:
        return judged(self.part(data, "test"), self._predicted(jobs, data.test_name))

    def _validation(self, jobs: list[TrainJob], only: SplitJob | None) -> Sides:
        predicted, sides = iter(self._predicted(jobs, "validation")), []
        for data in jobs[0].data:
            gold = self.part(data, "validation")
            found = [next(predicted) for _ in gold]
            if only is None or only.key == data.key:
                sides.append(judged(gold, found))
        return _joined(sides)


def _joined(pieces: list[Sides]) -> Sides:
    return [s for gold, _ in pieces for s in gold], [s for _, found in pieces for s in found]


def _namesake(c: Condition) -> tuple[object, ...]:
    return c.alignment, len(c.folds), c.train, c.model, c.method, c.tuning
