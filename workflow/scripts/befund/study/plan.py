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
from befund.study.config import UNTUNED, Config, Experiment
from befund.study.jobs import EncodeJob, EvaluateJob, Job, SearchJob, SplitJob, TrainJob
from befund.study.load import load_config
from befund.study.naming import digest
from befund.study.recipes import recipe_of, search_space, settings_for
from befund.study.settings import (
    BILSTM,
    FEATURE_EXTRACTION,
    FINE_TUNING,
    TRAINING_VERSION,
    CrfSettings,
    Kind,
    Settings,
)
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
    method: Kind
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

    @property
    def run_keys(self) -> tuple[str, ...]:
        return tuple(run.key for fold in self.folds for run in fold.runs.values())


class Plan:
    """Jobs by key: the name of their folder, a hash of all that determines their result."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.results = config.results
        self.recipe = config.recipe or recipe_of(config.results)
        self.sources = Sources(config)
        self.encodings: dict[str, EncodeJob] = {}
        self.searches: dict[tuple[str, int], SearchJob] = {}  # By key and number of trials.
        self.runs: dict[str, TrainJob] = {}
        self._wanted_runs = 0
        self.conditions = [c for name in config.experiments for c in self._conditions(name)]
        self.models = list(dict.fromkeys(condition.model for condition in self.conditions))
        for name in (name for name in self.models if config.models[name].adapt):
            folds = (fold for c in self.conditions if c.model == name for fold in c.folds)
            self.sources.adapt(name, (data for fold in folds for data in fold.data.values()))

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
        self.adaptations = {job.key: job for job in self.sources.adapted.values()}
        self.texts = {job.text.key: job.text for job in self.adaptations.values()}
        self.evaluations = {
            key: EvaluateJob(folder=run.folder, title=run.title, run=run)
            for key, run in self.runs.items()
        }

    def jobs(self) -> list[Job]:
        """In the order of the steps."""
        preparing = self.conversions, self.splits, self.texts, self.downloads
        learning = self.adaptations, self.encodings, self.searches, self.runs
        return [job for jobs in (*preparing, *learning, self.evaluations) for job in jobs.values()]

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
            [(c.names(), c.alignment, c.tests, c.run_keys) for c in self.conditions],
            [experiment.ensemble for experiment in self.config.experiments.values()],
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
        choices = config.learners_of(experiment), experiment.tuning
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
            for (model, method), tuning in product(*choices):
                folds = [Fold(number, jobs) for number, jobs in data.items()]
                yield Condition(
                    name, experiment.alignment, train, tests, model, method, tuning, folds
                )

    def _trainings(self, condition: Condition, fold: Fold) -> Iterator[tuple[int, str]]:
        """Per seed, the name of all that determines the weights. Plans the search on the way."""
        shared = self._shared(condition, fold, [])
        model, vectors = shared["model"], shared["vectors"]
        start = model.key if model else (condition.method, vectors and vectors.content)
        basis = (TRAINING_VERSION, [job.key for job in shared["data"]], start)
        stem = condition.method + (f"-{model.key.rpartition('-')[0]}" if model else "")
        source: object = shared["defaults"]
        if condition.tuning != UNTUNED:
            wanted = self.config.all_searches()[condition.tuning]
            how: dict[str, Any] = {
                "space": search_space(self.recipe, condition.method, wanted),
                "seed": wanted.seed,
            }
            if wanted.algorithm == "pbt":
                how |= {"population": True, "trials": wanted.population}
            else:  # A head's epoch takes a fraction of a second, and a CRF has only one.
                pruning = wanted.pruning and condition.method in (FINE_TUNING, BILSTM)
                how |= {"startup_trials": wanted.startup_trials, "pruning": pruning}
            key = f"{stem}-{digest(basis, source, how)}"
            how.setdefault("trials", wanted.trials)
            job = SearchJob(folder=self.results / "searches" / key, **how, **shared)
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
            keep_weights=keep_weights and condition.method != BILSTM,  # Nothing could load them.
            **shared,
        )
        for _, fold, _ in uses:
            fold.runs[seed] = self.runs[key]

    def _shared(self, condition: Condition, fold: Fold, tests: list[SplitJob]) -> dict[str, Any]:
        """The fields that searches and final runs have in common."""
        config, entry, kind = self.config, self.config.models[condition.model], condition.method
        model = None
        if not entry.architecture:
            model = self.sources.adapted.get(condition.model) or self.sources.model(condition.model)
        data = sorted((fold.data[name] for name in condition.train), key=lambda job: job.key)
        encodings = {}
        for job in [*data, *tests] if kind == FEATURE_EXTRACTION else []:
            assert model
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
            "vectors": self.sources.word_vectors(condition.model),
            "method": kind,
            "encodings": encodings,
            "device": config.device,
            "checkpoint_minutes": config.checkpoint_minutes,
            "defaults": self._settings(condition),
        }

    def _settings(self, condition: Condition) -> Settings | CrfSettings:
        """An adapted model has its base's, so that only the pre-training differs."""
        config, model = self.config, self.config.models[condition.model]
        given = config.models[model.base].defaults.given() if model.adapt and model.base else {}
        given |= model.defaults.given() | config.experiments[condition.experiment].settings.given()
        search = config.searches.get(condition.tuning)
        searched = search.space.ranges() if search and search.space else {}
        return settings_for(self.recipe, condition.method, given, searched)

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


def read_plan(configs: list[Path]) -> Plan:
    """Of a study whose files are all in place."""
    plan = Plan(load_config(configs))
    plan.require_corpora()
    return plan


def _training_sets(experiment: Experiment, corpora: list[str]) -> list[tuple[str, ...]]:
    """Each in the order of `corpora`; combinations from the largest down."""
    if experiment.train:
        return list(dict.fromkeys(tuple(c for c in corpora if c in s) for s in experiment.train))
    sizes = range(len(corpora) if experiment.combinations else 1, 0, -1)
    return [chosen for size in sizes for chosen in combinations(corpora, size)]
