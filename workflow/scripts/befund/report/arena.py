"""Systems that were tested on the same sentences, and so can be compared."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

from befund.corpus.sentence import ALL_LABELS, Sentence, Span, count_labels
from befund.scoring.fair import fair_score
from befund.scoring.strict import Counts, count
from befund.scoring.uncertainty import Resampling, unit_counts
from befund.study.jobs import SplitJob
from befund.study.plan import Condition

# A seed has collapsed if it is both this far under its best sibling, and under this share of it.
COLLAPSE_GAP, COLLAPSE_SHARE = 0.1, 0.75
ENSEMBLE = "ensemble"


@dataclass(frozen=True, eq=False)
class Run:
    """One seed on one test corpus. Under cross-validation, its folds end to end."""

    seed: int | str  # ENSEMBLE for the vote of all seeds.
    records: list[dict[str, Any]]
    gold: list[list[Span]]
    predicted: list[list[Span]]
    fold_f1: list[float]
    validation_f1: float

    @cached_property
    def counts(self) -> dict[str, Counts]:
        return count(self.gold, self.predicted)

    @cached_property
    def fair(self) -> dict[str, float]:
        return fair_score(self.gold, self.predicted)

    @property
    def f1(self) -> float:
        return self.counts[ALL_LABELS].f1


@dataclass(frozen=True, eq=False)
class System:
    """A condition with at least one finished run."""

    condition: Condition
    who: str  # The model and, across corpora, what it was trained on.
    setup: str  # Method and tuning.
    seen: bool  # Whether it was trained on the corpus that it is tested on.
    runs: list[Run]

    @property
    def model(self) -> str:
        return self.condition.model

    @property
    def is_ensemble(self) -> bool:
        return self.runs[0].seed == ENSEMBLE

    @property
    def name(self) -> str:
        return f"{self.who}, {self.setup}"

    @property
    def validation_f1(self) -> float:
        return fmean(run.validation_f1 for run in self.runs)

    @property
    def f1(self) -> float:
        return self.mean(ALL_LABELS)

    @property
    def best_run(self) -> Run:
        return max(self.runs, key=lambda run: run.validation_f1)

    def mean(self, label: str, score: str = "f1") -> float:
        return fmean(run.counts[label].scores()[score] for run in self.runs)

    @cached_property
    def collapsed(self) -> list[Run]:
        def far_below(value: float, best: float) -> bool:
            return value < min(best - COLLAPSE_GAP, COLLAPSE_SHARE * best)

        best_test = max(run.f1 for run in self.runs)
        return [
            run
            for run in self.runs
            if far_below(run.validation_f1, self.best_run.validation_f1)
            or (self.seen and far_below(run.f1, best_test))
            or (not self.is_ensemble and any(record["diverged"] for record in run.records))
        ]

    @property
    def flag(self) -> str:
        if not self.collapsed:
            return ""
        others = [run.f1 for run in self.runs if run not in self.collapsed]
        seeds = ", ".join(f"seed {run.seed} ({100 * run.f1:.1f})" for run in self.collapsed)
        return f"collapsed: {seeds}" + (
            f"; the others average {100 * fmean(others):.1f}" if others else ""
        )


@dataclass(eq=False)
class Arena:
    corpus: str
    alignment: str | None
    datasets: list[SplitJob]  # One per fold.
    gold: list[Sentence]
    systems: list[System] = field(default_factory=list)

    @property
    def name(self) -> str:
        folds = f"{len(self.datasets)} folds" if len(self.datasets) > 1 else None
        details = ", ".join(filter(None, [self.alignment, folds]))
        return f"{self.corpus} ({details})" if details else self.corpus

    @cached_property
    def labels(self) -> dict[str, int]:
        return count_labels(self.gold)

    @property
    def chosen(self) -> System:
        return choose(self.systems)

    @property
    def best_per_model(self) -> list[System]:
        models = dict.fromkeys(system.model for system in self.systems)
        return [choose(s for s in self.systems if s.model == model) for model in models]

    @cached_property
    def unit(self) -> str:
        return (
            "documents" if len({sentence.document for sentence in self.gold}) > 1 else "sentences"
        )

    @cached_property
    def resampling(self) -> Resampling:
        numbers: dict[object, int] = {}
        by_document = self.unit == "documents"
        units = [
            numbers.setdefault(s.document if by_document else s.id, len(numbers)) for s in self.gold
        ]
        return Resampling(
            [[unit_counts(r.gold, r.predicted, units) for r in s.runs] for s in self.systems]
        )

    def validation_f1(self, system: System) -> float | None:
        """None where it comes from another corpus than that of its rivals."""
        return system.validation_f1 if system.seen == self.chosen.seen else None

    def row(self, system: System) -> dict[str, str]:
        """What tables say of a system. No mean hides a collapsed seed."""
        return {"test": self.name, "model": system.who, "setup": system.setup, "flag": system.flag}


def choose(systems: Iterable[System]) -> System:
    """By validation F1, on the test corpus's own validation part if any system has one.

    Other corpora's scores do not compare, so among those the largest training set comes first.
    An ensemble is no one model, and is never chosen.
    """
    single = (system for system in systems if not system.is_ensemble)
    return max(single, key=lambda s: (s.seen, s.seen or len(s.condition.train), s.validation_f1))
