"""What has finished of a plan, read from disk once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from befund.corpus.parquet import read_sentences, read_spans
from befund.corpus.sentence import ALL_LABELS, PARTS, Sentence, Span
from befund.files import read_json
from befund.scoring.strict import Counts, count
from befund.study.config import UNTUNED
from befund.study.plan import Condition, Plan
from befund.study.runs import evaluate
from befund.study.settings import FINE_TUNING

NAMES = ["experiment", "train", "model", "method", "tuning"]


@dataclass(frozen=True, eq=False)
class Run:
    key: str
    seed: int
    record: dict[str, Any]
    predicted: list[list[Span]]  # On the test part.
    counts: dict[str, Counts]  # Likewise.
    validation_f1: float

    @property
    def f1(self) -> float:
        return self.counts[ALL_LABELS].f1


@dataclass(frozen=True, eq=False)
class System:
    """A condition with at least one finished run."""

    condition: Condition
    setup: str  # What tells it from the same model's other conditions.
    runs: list[Run]

    @property
    def name(self) -> str:
        return f"{self.condition.model}, {self.setup}"

    @property
    def validation_f1(self) -> float:
        return sum(run.validation_f1 for run in self.runs) / len(self.runs)

    @property
    def f1(self) -> float:
        return sum(run.f1 for run in self.runs) / len(self.runs)

    def row(self) -> dict[str, str]:
        return {"corpus": self.condition.corpus, "model": self.condition.model, "setup": self.setup}


class Results:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.parts: dict[str, dict[str, list[Sentence]]] = {
            name: {part: read_sentences(job.part(part)) for part in PARTS}
            for name, job in plan.corpora.items()
            if job.output.exists()
        }
        self.setups = {id(condition): self._setup(condition) for condition in plan.conditions}
        self.runs: dict[str, Run] = {}
        self.systems: list[System] = []
        self.missing: list[dict[str, str]] = []
        for condition in plan.conditions:
            found = {seed: self._run(condition, seed) for seed in condition.runs}
            if runs := [run for run in found.values() if run]:
                self.systems.append(System(condition, self.setup(condition), runs))
            if seeds := [str(seed) for seed, run in found.items() if run is None]:
                self.missing.append(condition.names() | {"seeds": ", ".join(seeds)})

    def setup(self, condition: Condition) -> str:
        return self.setups[id(condition)]

    def of_corpus(self, corpus: str) -> list[System]:
        """Its systems; those that several experiments share come once."""
        distinct: dict[tuple[str, ...], System] = {}
        for system in self.systems:
            if system.condition.corpus == corpus:
                distinct.setdefault((system.name, *(run.key for run in system.runs)), system)
        return list(distinct.values())

    @cached_property
    def distinct(self) -> list[System]:
        return [system for corpus in self.parts for system in self.of_corpus(corpus)]

    @cached_property
    def searches(self) -> list[tuple[dict[str, str], dict[str, Any]]]:
        """Each finished search's names and record."""
        found: dict[object, tuple[dict[str, str], dict[str, Any]]] = {}
        for c in self.plan.conditions:
            if c.search and c.search.output.exists():
                names = {"corpus": c.corpus, "model": c.model, "setup": self.setup(c)}
                found[c.search.output, *names.values()] = names, read_json(c.search.output)
        return list(found.values())

    def run_table(self) -> pd.DataFrame:
        rows = [
            system.condition.names()
            | {"seed": run.seed, "test": system.condition.corpus, "label": label}
            | counts.scores()
            | {"run": run.key}
            for system in self.systems
            for run in system.runs
            for label, counts in run.counts.items()
        ]
        scores = ["precision", "recall", "f1", "support"]
        return pd.DataFrame(rows, columns=[*NAMES, "seed", "test", "label", *scores, "run"])

    def _run(self, condition: Condition, seed: int) -> Run | None:
        key = condition.runs[seed]
        job = self.plan.runs[key]
        if key not in self.runs and job.output.exists() and condition.corpus in self.parts:
            if not job.scores.exists():
                evaluate(job)
            found, counts = {}, {}
            for part in PARTS[1:]:
                found[part] = read_spans(job.predictions(part))
                gold = [sentence.spans for sentence in self.parts[condition.corpus][part]]
                counts[part] = count(gold, found[part])
            f1 = counts["validation"][ALL_LABELS].f1
            self.runs[key] = Run(
                key, seed, read_json(job.output), found["test"], counts["test"], f1
            )
        return self.runs.get(key)

    def _setup(self, condition: Condition) -> str:
        method = "fine-tuned" if condition.method == FINE_TUNING else "frozen"
        setup = f"{method}, {'default' if condition.tuning == UNTUNED else condition.tuning}"
        ambiguous = any(
            other.runs != condition.runs
            and (other.corpus, other.model, other.method, other.tuning)
            == (condition.corpus, condition.model, condition.method, condition.tuning)
            for other in self.plan.conditions
        )
        return f"{setup} ({condition.experiment})" if ambiguous else setup
