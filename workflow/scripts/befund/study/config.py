"""The config's keys, types and defaults. `config/README.md` is their manual."""

import math
import os
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from befund.corpus.options import Documents, ReadOptions
from befund.corpus.sentence import PARTS
from befund.errors import suggest
from befund.study.settings import FEATURE_EXTRACTION, FINE_TUNING, Device, Method, Settings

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

    def files(self) -> dict[str, list[str]]:
        return {part: names for part in PARTS if (names := getattr(self, part))}

    @model_validator(mode="after")
    def _no_file_twice(self) -> Self:
        names = [name for names in self.files().values() for name in names]
        if len(set(names)) < len(names):
            raise ValueError("a file can belong to one part only")
        return self


class Corpus(Strict):
    path: Location
    source: str | None = None
    totals: dict[Literal["documents", "sentences", "tokens", "entities"], Count] = {}
    split: Split | None = None
    encoding: Text = ReadOptions.encoding
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    token_column: Count | None = None
    tag_column: Count | None = None
    pos_column: Count | None = None
    documents: Documents = ReadOptions.documents


class Overrides(Strict):
    learning_rate: Positive | None = None
    epochs: Count | None = None
    batch_size: Count | None = None
    warmup: Share | None = None
    weight_decay: Annotated[Number[float], Field(ge=0)] | None = None

    def over(self, settings: Settings) -> Settings:
        given = self.model_dump(include=set(vars(settings)), exclude_none=True)
        return Settings(**vars(settings) | given)


class Model(Strict):
    checkpoint: Text
    revision: Text = "main"
    defaults: Overrides = Overrides()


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


SPACES: dict[Method, Space] = {
    FINE_TUNING: Space(
        learning_rate=Range(low=1e-5, high=2e-4, log=True),
        epochs=Range(low=2, high=10),
        batch_size=Range(low=16, high=64, step=16),
        warmup=Range(low=0, high=0.2),
        weight_decay=Range(low=0, high=0.1),
    ),
    FEATURE_EXTRACTION: Space(
        learning_rate=Range(low=1e-3, high=3e-1, log=True),
        epochs=Range(low=5, high=30),
        batch_size=Range(low=16, high=64, step=16),
        warmup=Range(low=0, high=0.2),
        weight_decay=Range(low=0, high=0.1),
    ),
}


class Search(Strict):
    trials: Count = 20
    startup_trials: Count = 5
    seed: Seed = 0
    space: Space | None = None


class Experiment(Strict):
    corpora: Several[Text] | None = None
    models: Several[Text] | None = None
    methods: Several[Method] = [FINE_TUNING]
    tuning: Several[Text] = [UNTUNED, BUILT_IN_SEARCH]
    seeds: Several[Seed] = [1, 2, 3]
    settings: Overrides = Overrides()


class Config(Strict):
    title: str = "Named-entity study"
    corpora: Annotated[dict[Text, Corpus], Field(min_length=1)]
    models: Annotated[dict[Text, Model], Field(min_length=1)]
    searches: dict[Text, Search] = {}
    experiments: Annotated[dict[Text, Experiment], Field(min_length=1)] = {"main": Experiment()}
    device: Device = "auto"
    keep_weights: Literal["one", "all", "none"] = "one"
    results: Location = Path("results")

    def all_searches(self) -> dict[str, Search]:
        return {BUILT_IN_SEARCH: Search()} | self.searches

    def name_problems(self) -> list[str]:
        """Names that an experiment uses and the config does not define."""
        known = {
            "corpora": list(self.corpora),
            "models": list(self.models),
            "tuning": [UNTUNED, *self.all_searches()],
        }
        problems = [
            f"experiments.{name}.{key}: '{used}' is not defined; {suggest(used, names)}"
            for name, experiment in self.experiments.items()
            for key, names in known.items()
            for used in getattr(experiment, key) or []
            if used not in names
        ]
        if UNTUNED in self.searches:
            problems.append(f"searches.{UNTUNED}: this name means no search; choose another")
        return problems
