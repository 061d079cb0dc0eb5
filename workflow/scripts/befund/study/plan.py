"""The plan: every job that a config asks for. Makes no network call and parses no corpus."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product
from math import prod
from pathlib import Path
from typing import Any

from befund.errors import BefundError, raise_problems
from befund.limits import MAX_RUNS
from befund.study.config import SPACES, UNTUNED, Config, Experiment
from befund.study.jobs import EncodeJob, EvaluateJob, Job, SearchJob, SplitJob, TrainJob
from befund.study.naming import digest
from befund.study.settings import DEFAULTS, FEATURE_EXTRACTION, TRAINING_VERSION, Method
from befund.study.sources import Sources


@dataclass
class Fold:
    """Without cross-validation, a condition has one."""

    number: int | None
    data: dict[str, SplitJob]  # By name: what it trains on and what it is tested on.
    search: SearchJob | None = None
    runs: dict[int, TrainJob] = field(default_factory=dict)  # By seed.


@dataclass(frozen=True, eq=False)
class Condition:
    """One line of a results table. Conditions that need the same runs share them."""

    experiment: str
    alignment: str | None
    train: tuple[str, ...]
    tests: tuple[str, ...]
    model: str
    method: Method
    tuning: str
    folds: list[Fold]

    def names(self) -> dict[str, str]:
        return {
            "experiment": self.experiment,
            "train": "+".join(self.train),
            "model": self.model,
            "method": self.method,
            "tuning": self.tuning,
        }

    def keys(self) -> tuple[str, ...]:
        return tuple(run.key for fold in self.folds for run in fold.runs.values())


class Plan:
    """Jobs by key: the name of their folder, a hash of all that determines their result."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.results = config.results
        self.sources = Sources(config)
        self.encodings: dict[str, EncodeJob] = {}
        self.searches: dict[tuple[str, int], SearchJob] = {}  # By key and number of trials.
        self.runs: dict[str, TrainJob] = {}
        self._wanted_runs = 0
        self.conditions = [c for name in config.experiments for c in self._conditions(name)]

        # A training that several experiments need is done once, and tested for them all.
        trainings: dict[str, list[tuple[Condition, Fold, int]]] = {}
        for condition in self.conditions:
            for fold in condition.folds:
                for seed, key in self._trainings(condition, fold):
                    trainings.setdefault(key, []).append((condition, fold, seed))
        keeping = self._keeping_weights()
        for key, uses in trainings.items():
            keep = any(
                (id(condition), fold.number, seed) in keeping for condition, fold, seed in uses
            )
            self._add_run(key, uses, keep_weights=keep or config.keep_weights == "all")

        self.splits = {job.key: job for job in self.sources.datasets.values()}
        self.conversions = {job.key: job for job in self.sources.corpora.values()}
        self.downloads = {job.key: job for job in self.sources.models.values()}
        self.evaluations = {
            key: EvaluateJob(folder=run.folder, title=run.title, run=run)
            for key, run in self.runs.items()
        }

    def jobs(self) -> list[Job]:
        """In the order of the steps."""
        groups = self.conversions, self.splits, self.downloads, self.encodings, self.searches
        return [job for group in (*groups, self.runs, self.evaluations) for job in group.values()]

    def summary(self) -> str:
        searches, runs = len(self.searches), len(self.runs)
        return f"{searches} search{'es' * (searches != 1)} and {runs} final run{'s' * (runs != 1)}"

    def require_corpora(self) -> None:
        raise_problems(list(self.sources.missing.values()))

    @cached_property
    def report_stamp(self) -> Path:
        """Exists while the report on disk is the whole one of this plan and this report code."""
        code = Path(__file__).parents[1]
        sources = {
            file.relative_to(code).as_posix(): file
            for pattern in ("report/*.*", "report/sections/*.py", "scoring/*.py")
            for file in sorted(code.glob(pattern))
        }
        key = digest(
            self.config.title,
            [(c.names(), c.alignment, c.tests, c.keys()) for c in self.conditions],
            [(model.group, model.base) for model in self.config.models.values()],
            [(corpus.baselines, corpus.description) for corpus in self.config.corpora.values()],
            self.sources.hash(sources),
        )
        return self.results / ".report" / key

    def _conditions(self, name: str) -> Iterator[Condition]:
        config, experiment = self.config, self.config.experiments[name]
        corpora = config.corpora_of(experiment)
        held_back = [corpus for corpus in corpora if config.corpora[corpus].test_only]
        trainable = [corpus for corpus in corpora if corpus not in held_back]
        if not trainable:
            raise BefundError(f"experiments.{name}: all of its corpora are `test_only`")
        choices = experiment.models or list(config.models), experiment.methods, experiment.tuning
        sets = (
            2 ** len(trainable) - 1
            if experiment.combinations
            else len(experiment.train or trainable)
        )
        numbers = (
            [(i + 1, experiment.folds) for i in range(experiment.folds)]
            if experiment.folds
            else [None]
        )
        self._wanted_runs += sets * prod(map(len, [*choices, experiment.seeds, numbers]))
        if self._wanted_runs > MAX_RUNS:
            raise BefundError(f"experiments.{name}: a study may have up to {MAX_RUNS:,} final runs")

        for train in _training_sets(experiment, trainable):
            tests = tuple(c for c in corpora if experiment.across or c in (*train, *held_back))
            data = {
                fold and fold[0]: {
                    c: self.sources.dataset(c, experiment.alignment, fold) for c in tests
                }
                for fold in numbers
            }
            for model, method, tuning in product(*choices):
                folds = [Fold(number, jobs) for number, jobs in data.items()]
                yield Condition(
                    name, experiment.alignment, train, tests, model, method, tuning, folds
                )

    def _trainings(self, condition: Condition, fold: Fold) -> Iterator[tuple[int, str]]:
        """Per seed, the name of all that determines the weights. Plans the search on the way."""
        shared = self._shared(condition, fold, [])
        basis = (TRAINING_VERSION, [job.key for job in shared["data"]], shared["model"].key)
        stem = f"{condition.method}-{shared['model'].key.rpartition('-')[0]}"
        source: object = shared["defaults"]
        if condition.tuning != UNTUNED:
            wanted = self.config.all_searches()[condition.tuning]
            how: dict[str, Any] = {
                "space": wanted.space or SPACES[condition.method],
                "seed": wanted.seed,
                "startup_trials": wanted.startup_trials,
                # A head's epoch takes a fraction of a second.
                "pruning": wanted.pruning and condition.method != FEATURE_EXTRACTION,
            }
            key = f"{stem}-{digest(basis, source, how)}"
            job = SearchJob(
                folder=self.results / "searches" / key, trials=wanted.trials, **how, **shared
            )
            fold.search = self.searches.setdefault((key, job.trials), job)
            source = (key, job.trials)
        for seed in self.config.experiments[condition.experiment].seeds:
            yield seed, f"{stem}-seed{seed}-{digest(basis, source, seed)}"

    def _add_run(
        self, training: str, uses: list[tuple[Condition, Fold, int]], *, keep_weights: bool
    ) -> None:
        tests = sorted({job.key: job for _, fold, _ in uses for job in fold.data.values()}.items())
        key = f"{training.rpartition('-')[0]}-{digest(training, [key for key, _ in tests])}"
        condition, fold, seed = uses[0]
        shared = self._shared(condition, fold, [job for _, job in tests])
        shared["title"] += f", seed {seed}"
        self.runs[key] = TrainJob(
            folder=self.results / "runs" / key,
            search=fold.search,
            seed=seed,
            keep_weights=keep_weights,
            **shared,
        )
        for _, fold, _ in uses:
            fold.runs[seed] = self.runs[key]

    def _shared(self, condition: Condition, fold: Fold, tests: list[SplitJob]) -> dict[str, Any]:
        """The fields that searches and final runs have in common."""
        config, model = self.config, self.sources.model(condition.model)
        data = sorted((fold.data[name] for name in condition.train), key=lambda job: job.key)
        defaults = config.models[condition.model].defaults.over(DEFAULTS[condition.method])
        encodings = {}
        for job in [*data, *tests] if condition.method == FEATURE_EXTRACTION else []:
            key = f"{model.key.rpartition('-')[0]}-{digest(TRAINING_VERSION, job.key, model.key)}"
            encodings[job.key] = self.encodings[key] = EncodeJob(
                folder=self.results / "features" / key,
                title=f"{condition.model} on {job.corpus.title}",
                data=job,
                model=model,
                device=config.device,
            )
        title = "{model} on {train}, {method}, {tuning}".format(**condition.names())
        return {
            "title": title + (f", fold {fold.number}" if fold.number else ""),
            "data": data,
            "tests": tests,
            "model": model,
            "method": condition.method,
            "encodings": encodings,
            "device": config.device,
            "checkpoint_minutes": config.checkpoint_minutes,
            "defaults": config.experiments[condition.experiment].settings.over(defaults),
        }

    def _keeping_weights(self) -> set[tuple[int, int | None, int]]:
        """Per training set and model, one run: fine-tuned before frozen, tuned before not."""
        if self.config.keep_weights != "one":
            return set()
        ranked = sorted(
            self.conditions,
            key=lambda c: (len(c.folds) == 1, c.method != FEATURE_EXTRACTION, c.tuning != UNTUNED),
        )
        return {
            (id(c), c.folds[0].number, self.config.experiments[c.experiment].seeds[0])
            for c in {(c.alignment, c.train, c.model): c for c in ranked}.values()
        }


def _training_sets(experiment: Experiment, corpora: list[str]) -> list[tuple[str, ...]]:
    """Each in the order of `corpora`; combinations from the largest down."""
    if experiment.train:
        return list(dict.fromkeys(tuple(c for c in corpora if c in s) for s in experiment.train))
    sizes = range(len(corpora) if experiment.combinations else 1, 0, -1)
    return [chosen for size in sizes for chosen in combinations(corpora, size)]
