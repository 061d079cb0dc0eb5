"""Which differences between systems the data supports."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from befund.report.arena import Arena, System
from befund.report.items import P_VALUE, points
from befund.scoring.uncertainty import LEVEL, Estimate, holm

BETTER, WORSE, UNDECIDED, ONE_SEED = "better", "worse", "undecided", "needs more seeds"
FORMATS = points("difference", "diff low", "diff high") | {"p": P_VALUE}


class Comparison(NamedTuple):
    first: System
    second: System
    difference: Estimate
    p: float | None  # Corrected within its family.

    @property
    def verdict(self) -> str:
        if self.p is None:
            return ONE_SEED
        return UNDECIDED if self.p >= LEVEL else BETTER if self.difference.value > 0 else WORSE

    def row(self) -> dict[str, Any]:
        value, low, high, _ = self.difference
        return {
            "difference": value,
            "diff low": low,
            "diff high": high,
            "p": self.p,
            "verdict": self.verdict,
        }


def compare(arena: Arena, pairs: Iterable[tuple[System, System]]) -> list[Comparison]:
    """One family of tests. With a single seed, seed variation is unknown and none is made."""
    number = {system: i for i, system in enumerate(arena.systems)}
    found = [
        Comparison(a, b, arena.resampling.difference(number[a], number[b]), None) for a, b in pairs
    ]
    testable = [i for i, c in enumerate(found) if min(len(c.first.runs), len(c.second.runs)) > 1]
    for i, p in zip(testable, holm([found[i].difference.p for i in testable]), strict=True):
        found[i] = found[i]._replace(p=p)
    return found


def against_chosen(arena: Arena) -> list[Comparison]:
    chosen = arena.chosen
    return compare(arena, ((system, chosen) for system in arena.systems if system is not chosen))


def interval(arena: Arena, system: System) -> Estimate:
    return arena.resampling.mean(arena.systems.index(system))
