"""The plan: every job that a config asks for. Makes no network call and parses no corpus."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from befund.corpus.folder import corpus_files, named_parts
from befund.corpus.options import CORPUS_VERSION, ReadOptions
from befund.errors import BefundError, raise_problems, suggest
from befund.study.checkpoints import local_files, local_folder
from befund.study.config import SPACES, UNTUNED, Config, Corpus, Experiment, Model, Split
from befund.study.jobs import ConvertJob, DownloadJob, EncodeJob, SearchJob, SplitJob, TrainJob
from befund.study.naming import content_digest, digest, slug
from befund.study.settings import DEFAULTS, FEATURE_EXTRACTION, TRAINING_VERSION, Method


@dataclass(frozen=True)
class Condition:
    """One line of a results table. Conditions that need the same runs share them."""

    experiment: str
    corpus: str
    model: str
    method: Method
    tuning: str
    search: SearchJob | None
    runs: dict[int, str]  # Seed to key in `Plan.runs`.

    def names(self) -> dict[str, str]:
        return {
            "experiment": self.experiment,
            "train": self.corpus,
            "model": self.model,
            "method": self.method,
            "tuning": self.tuning,
        }


class Plan:
    """Jobs by key: the name of their folder, a hash of all that determines their result."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.results = config.results
        self.missing: dict[str, str] = {}  # Corpora that are not on disk, with what to do.
        self.corpora: dict[str, SplitJob] = {}  # By name in the config, like `models`.
        self.models: dict[str, DownloadJob] = {}
        self.encodings: dict[str, EncodeJob] = {}
        self.searches: dict[tuple[str, int], SearchJob] = {}  # By key and number of trials.
        self.runs: dict[str, TrainJob] = {}
        self.conditions = [
            condition
            for name, experiment in config.experiments.items()
            for condition in self._conditions(name, experiment)
        ]
        for key in self._runs_that_keep_weights():
            self.runs[key] = self.runs[key].model_copy(update={"keep_weights": True})
        self.splits = {job.folder.name: job for job in self.corpora.values()}
        self.conversions = {job.corpus.folder.name: job.corpus for job in self.splits.values()}
        self.downloads = {job.folder.name: job for job in self.models.values()}

    def summary(self) -> str:
        searches, runs = len(self.searches), len(self.runs)
        return f"{searches} search{'es' * (searches != 1)} and {runs} final run{'s' * (runs != 1)}"

    def require_corpora(self) -> None:
        raise_problems(list(self.missing.values()))

    def report_stamp(self) -> Path:
        """Exists while the report on disk is the whole one of this plan and this report code."""
        code = Path(__file__).parents[1]
        sources = {
            file.relative_to(code).as_posix(): file
            for pattern in ("report/*.*", "scoring/*.py")
            for file in sorted(code.glob(pattern))
        }
        conditions = [(condition.names(), condition.runs) for condition in self.conditions]
        key = digest(self.config.title, conditions, self._hash(sources))
        return self.results / ".report" / key

    def _conditions(self, name: str, experiment: Experiment) -> Iterator[Condition]:
        config = self.config
        for corpus, model, method, tuning in product(
            experiment.corpora or config.corpora,
            experiment.models or config.models,
            experiment.methods,
            experiment.tuning,
        ):
            if corpus not in self.corpora:
                self.corpora[corpus] = self._data(corpus, config.corpora[corpus])
            if model not in self.models:
                self.models[model] = self._checkpoint(config.models[model])
            data, weights = self.corpora[corpus], self.models[model]
            defaults = experiment.settings.over(
                config.models[model].defaults.over(DEFAULTS[method])
            )
            basis = (TRAINING_VERSION, data.folder.name, weights.folder.name)
            stem = weights.folder.name.rpartition("-")[0]
            common: dict[str, Any] = {"data": data, "model": weights, "device": config.device}

            features = None
            if method == FEATURE_EXTRACTION:
                key = f"{stem}-{digest(basis)}"
                self.encodings[key] = EncodeJob(folder=self.results / "features" / key, **common)
                features = self.encodings[key].output
            common |= {"method": method, "features": features, "defaults": defaults}

            search = None
            source: object = defaults
            if tuning != UNTUNED:
                wanted = config.all_searches()[tuning]
                how: dict[str, Any] = {
                    "space": wanted.space or SPACES[method],
                    "seed": wanted.seed,
                    "startup_trials": wanted.startup_trials,
                }
                key = f"{method}-{stem}-{digest(basis, method, defaults, how)}"
                folder = self.results / "searches" / key
                search = SearchJob(folder=folder, trials=wanted.trials, **how, **common)
                self.searches[key, search.trials] = search
                source = (key, search.trials)

            runs = {}
            for seed in experiment.seeds:
                key = runs[seed] = f"{method}-{stem}-seed{seed}-{digest(basis, source, seed)}"
                self.runs[key] = TrainJob(
                    folder=self.results / "runs" / key,
                    best=search.output if search else None,
                    seed=seed,
                    **common,
                )
            yield Condition(name, corpus, model, method, tuning, search, runs)

    def _data(self, name: str, corpus: Corpus) -> SplitJob:
        split = corpus.split or Split()
        if corpus.path.exists():
            files, _ = corpus_files(corpus.path)
            content = self._hash(files if corpus.path.is_dir() else {"": corpus.path})
            if corpus.split is None:
                split = Split.model_validate(named_parts(list(files)))
            for part, names in split.files().items():
                if unknown := next((file for file in names if file not in files), None):
                    raise BefundError(
                        f"corpora.{name}.split.{part}: {corpus.path} has no file '{unknown}'; "
                        + suggest(unknown, list(files)[:1000])
                    )
        else:  # A dry run still shows the DAG.
            content = str(corpus.path)
            advice = f" {corpus.source.strip()}" if corpus.source else ""
            self.missing[name] = (
                f"corpora.{name}.path: {corpus.path.absolute()} does not exist.{advice} "
                "Put the corpus there, or change `path`."
            )
        options = ReadOptions.of(corpus)
        key = digest(CORPUS_VERSION, content, options)
        return SplitJob(
            folder=self.results / "splits" / digest(key, split),
            corpus=ConvertJob(
                folder=self.results / "corpora" / key, path=corpus.path, options=options
            ),
            split=split,
        )

    def _checkpoint(self, model: Model) -> DownloadJob:
        if local := local_folder(model.checkpoint):
            revision = self._hash(local_files(local))
            key = f"local-{revision}"
        else:
            revision = model.revision
            key = (
                f"{slug(model.checkpoint.rpartition('/')[2])}-{digest(model.checkpoint, revision)}"
            )
        return DownloadJob(
            folder=self.results / "checkpoints" / key,
            checkpoint=str(local or model.checkpoint),
            revision=revision,
            local=local is not None,
        )

    def _runs_that_keep_weights(self) -> list[str]:
        if self.config.keep_weights != "one":
            return list(self.runs) if self.config.keep_weights == "all" else []
        # Per corpus and model, the last entry wins: fine-tuned before frozen, tuned before not.
        ranked = sorted(
            self.conditions, key=lambda c: (c.method != FEATURE_EXTRACTION, bool(c.search))
        )
        return list({(c.corpus, c.model): next(iter(c.runs.values())) for c in ranked}.values())

    def _hash(self, files: dict[str, Path]) -> str:
        return content_digest(files, self.results / ".hashes")
