"""The config's keys, types and defaults. `config/README.md` is their manual."""

import math
import os
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from befund.corpus.options import Documents, Format, ReadOptions, Sentences
from befund.corpus.sentence import ALL_LABELS, PARTS
from befund.limits import MAX_RUNS
from befund.study.settings import (
    FINE_TUNING,
    SCHEDULED,
    Architecture,
    Device,
    Kind,
    Method,
    Recipe,
)

UNTUNED = "default"
BUILT_IN_SEARCH = "search"


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[object]) -> list[object]:
    if not values or len(set(values)) < len(values):
        raise ValueError("needs at least one entry, and none twice")
    return values


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _filled(value: object) -> object:
    if value == "":
        raise ValueError("should not be empty")
    return value


def _at_home(path: Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises for an unknown user.


def plain_path(path: Path) -> Path:
    """Snakemake reads braces as wildcards, and its Slurm plugin hands these paths to a shell."""
    if found := re.search(r"[^\w ./+,=@~-]", unicodedata.normalize("NFC", str(path))):
        raise ValueError(f"Snakemake cannot safely take the {found[0]!r} in {path}; rename it")
    return path


def _training_sets(value: object) -> object:
    if value is not None and not (value and isinstance(value, list)):
        raise ValueError("should list the training sets, as in [[a, b], [c]]")
    return value


T = TypeVar("T")
Several = Annotated[list[T], BeforeValidator(_listed), AfterValidator(_distinct)]
Number = Annotated[T, BeforeValidator(_no_boolean)]
Text = Annotated[str, Field(min_length=1)]
Location = Annotated[Path, BeforeValidator(_filled), AfterValidator(_at_home)]
Count = Annotated[Number[int], Field(ge=1)]
Seed = Annotated[Number[int], Field(ge=0, lt=2**32)]
Positive = Annotated[Number[float], Field(gt=0)]
Share = Annotated[Number[float], Field(ge=0, le=1)]


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_section(cls, value: object) -> object:
        return {} if value is None else value


class Split(Strict):
    shares: tuple[Positive, Positive, Positive] = (70.0, 15.0, 15.0)
    seed: Seed = 0
    train: Several[Text] | None = None
    validation: Several[Text] | None = None
    test: Several[Text] | None = None
    table: Location | None = None

    def listed(self) -> dict[str, list[str]]:
        return {part: names for part in PARTS if (names := getattr(self, part))}

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.table and self.listed():
            raise ValueError("takes a `table` or lists of names, not both")
        return self


class Baseline(Strict):
    source: Text
    tested_on: Text
    f1: Annotated[dict[Text, Annotated[Number[float], Field(ge=0, le=100)]], Field(min_length=1)]


class Corpus(Strict):
    path: Location
    source: str | None = None
    description: str | None = None
    totals: dict[Text, Count] = {}
    baselines: dict[Text, Baseline] = {}
    split: Split | None = None
    test_only: bool = False
    format: Format | None = None
    encoding: Text = ReadOptions.encoding
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    token_column: Count | None = None
    tag_column: Count | None = None
    pos_column: Count | None = None
    layer: Text | None = None
    feature: Text | None = None
    documents: Documents = ReadOptions.documents
    sentences: Sentences = ReadOptions.sentences


class Labels(Strict):
    """One corpus's side of an alignment."""

    map: dict[Text, Text] = {}
    keep: Several[Text] | None = None
    drop: Several[Text] | None = None
    merge: Several[Text] | None = None
    priority: Several[Text] | None = None

    @model_validator(mode="after")
    def _one_fate(self) -> Self:
        named = [*self.map, *(self.keep or []), *(self.drop or []), *(self.merge or [])]
        if twice := [label for label in named if named.count(label) > 1]:
            raise ValueError(f"'{twice[0]}' is in more than one of map, keep, drop and merge")
        for new in self.map.values():
            if new == ALL_LABELS or not new.isprintable():
                raise ValueError(f"{new!r} cannot be a label")
        return self


class Overrides(Strict):
    learning_rate: Positive | None = None
    epochs: Count | None = None
    batch_size: Count | None = None
    warmup: Share | None = None
    weight_decay: Annotated[Number[float], Field(ge=0)] | None = None
    min_steps: Annotated[Number[int], Field(ge=0)] | None = None
    layer_decay: Annotated[Positive, Field(le=1)] | None = None
    context: Annotated[Number[int], Field(ge=0, le=512)] | None = None
    l1: Annotated[Number[float], Field(ge=0)] | None = None
    l2: Annotated[Number[float], Field(ge=0)] | None = None
    iterations: Count | None = None

    def given(self) -> dict[str, float]:
        return self.model_dump(include=set(Overrides.model_fields), exclude_none=True)


class Adaptation(Strict):
    text: Location
    encoding: Text = ReadOptions.encoding
    seed: Seed = 0
    settings: Overrides = Overrides()


class Model(Strict):
    checkpoint: Text | None = None
    revision: Text = "main"
    adapt: Adaptation | None = None
    architecture: Architecture | None = None
    vectors: Location | None = None
    defaults: Overrides = Overrides()
    group: Text | None = None
    base: Text | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [self.checkpoint, self.adapt, self.architecture].count(None) != 2:
            raise ValueError("needs a `checkpoint`, or in its place `adapt` or `architecture`")
        if self.vectors and not self.architecture:
            raise ValueError("only a baseline, named by `architecture`, takes `vectors`")
        return self


class Range(Strict):
    low: Number[float]
    high: Number[float]
    step: Positive | None = None
    log: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.low > self.high:
            raise ValueError("`low` is above `high`")
        if self.log and (self.step or self.low <= 0):
            raise ValueError("a `log` range takes no `step`, and needs `low` above 0")
        steps = (self.high - self.low) / self.step if self.step else 0
        if not math.isclose(steps, round(steps), abs_tol=1e-6):
            raise ValueError("whole steps from `low` do not reach `high`")
        return self


class Space(Strict):
    """A setting without a range keeps its default."""

    learning_rate: Range | None = None
    epochs: Range | None = None
    batch_size: Range | None = None
    warmup: Range | None = None
    weight_decay: Range | None = None
    min_steps: Range | None = None
    layer_decay: Range | None = None
    l1: Range | None = None
    l2: Range | None = None
    iterations: Range | None = None

    def ranges(self) -> dict[str, Range]:
        return {name: value for name, value in self if value is not None}

    @model_validator(mode="after")
    def _valid_settings(self) -> Self:
        if not self.ranges():
            raise ValueError("needs a range for at least one setting")
        for name, bounds in self.ranges().items():
            for value in (bounds.low, bounds.high, bounds.low + (bounds.step or 0)):
                Overrides.model_validate({name: min(value, bounds.high)})
        return self


class Search(Strict):
    algorithm: Literal["tpe", "pbt"] = "tpe"
    trials: Annotated[Count, Field(le=MAX_RUNS)] = 20
    population: Annotated[Count, Field(ge=2, le=100)] = 8
    pruning: bool = True
    startup_trials: Count = 5
    seed: Seed = 0
    space: Space | None = None

    @model_validator(mode="after")
    def _fits_algorithm(self) -> Self:
        pbt = self.algorithm == "pbt"
        foreign = {"trials", "pruning", "startup_trials"} if pbt else {"population"}
        if keys := sorted(foreign & self.model_fields_set):
            raise ValueError(f"`{keys[0]}` does not go with `algorithm: {self.algorithm}`")
        if pbt and self.space and not self.space.ranges().keys() <= set(SCHEDULED):
            raise ValueError(f"a population can vary only {', '.join(SCHEDULED)}")
        return self


class Experiment(Strict):
    corpora: Several[Text] | None = None
    alignment: Text | None = None
    train: Annotated[list[Several[Text]] | None, BeforeValidator(_training_sets)] = None
    combinations: bool = False
    folds: Annotated[Count, Field(ge=2, le=100)] | None = None
    models: Several[Text] | None = None
    methods: Several[Method] = [FINE_TUNING]
    tuning: Several[Text] = [UNTUNED, BUILT_IN_SEARCH]
    seeds: Several[Seed] = [1, 2, 3]
    ensemble: bool = False
    settings: Overrides = Overrides()

    @property
    def across(self) -> bool:
        """Whether its models are tested on all of its corpora."""
        return bool(self.alignment or self.train or self.combinations)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.train and self.combinations:
            raise ValueError("takes `train` or `combinations`, not both")
        if self.ensemble and len(self.seeds) < 3:
            raise ValueError("an `ensemble` votes, and so needs at least three seeds")
        return self


class Config(Strict):
    title: str = "Named-entity study"
    corpora: Annotated[dict[Text, Corpus], Field(min_length=1)]
    models: Annotated[dict[Text, Model], Field(min_length=1)]
    alignments: dict[Text, Annotated[dict[Text, Labels], Field(min_length=1)]] = {}
    searches: dict[Text, Search] = {}
    experiments: Annotated[dict[Text, Experiment], Field(min_length=1)] = {"main": Experiment()}
    recipe: Recipe | None = None
    device: Device = "auto"
    keep_weights: Literal["one", "all", "none"] = "one"
    checkpoint_minutes: Positive = 10.0
    results: Annotated[Location, AfterValidator(plain_path)] = Path("results")

    def all_searches(self) -> dict[str, Search]:
        return {BUILT_IN_SEARCH: Search()} | self.searches

    def corpora_of(self, experiment: Experiment) -> list[str]:
        return experiment.corpora or list(self.usable_corpora(experiment))

    def usable_corpora(self, experiment: Experiment) -> Collection[str]:
        return self.alignments.get(experiment.alignment or "") or self.corpora

    def learners_of(self, experiment: Experiment) -> list[tuple[str, Kind]]:
        """Each model with each method. A baseline has just its own."""
        learners: list[tuple[str, Kind]] = []
        for name in experiment.models or self.models:
            own = self.models[name].architecture
            learners += [(name, own)] if own else [(name, how) for how in experiment.methods]
        return learners
