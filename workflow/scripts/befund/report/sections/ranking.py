"""Systems in order, with intervals and tests."""

from collections.abc import Iterator
from itertools import combinations
from statistics import fmean
from typing import Any

import altair as alt

from befund.report import comparisons
from befund.report.arena import Arena, System
from befund.report.items import Figure, Item, Table, percent
from befund.report.results import Results
from befund.report.style import chart, f1_scale, listed, model_colour
from befund.scoring.uncertainty import across_folds

MOST_SYSTEMS_IN_PAIRS = 60


def items(results: Results) -> Iterator[Item]:
    for arena in results.arenas:
        ranked = sorted(arena.systems, key=lambda system: -system.f1)
        yield _figure(results, arena, ranked)
        yield _table(results, arena, ranked)
    yield Table(
        "pairs",
        "All pairs",
        "The first system's test F1 minus the second's, with its uncorrected 95 % interval. "
        "p is corrected by Holm's method for all pairs on that test set.",
        [
            {"test": arena.name, "first": c.first.name, "second": c.second.name} | c.row()
            for arena in results.arenas
            if len(arena.systems) <= MOST_SYSTEMS_IN_PAIRS
            for c in comparisons.compare(
                arena, combinations(sorted(arena.systems, key=lambda s: -s.f1), 2)
            )
        ],
        comparisons.FORMATS,
    )
    yield Table(
        "folds",
        "Cross-validation by fold",
        "Test F1 of each fold, averaged over seeds, and their mean. Its 95 % interval is widened "
        "because folds share training data. Other tables pool the folds' predictions.",
        [
            _folds(arena, s)
            for arena in results.arenas
            for s in arena.systems
            if len(arena.datasets) > 1
        ],
        percent("mean", "low", "high"),
    )


def _figure(results: Results, arena: Arena, ranked: list[System]) -> Figure:
    rows = []
    for system in ranked:
        f1, low, high, _ = (100 * value for value in comparisons.interval(arena, system))
        name = system.name + " (collapsed seed)" * bool(system.collapsed)
        rows.append({"system": name, "_model": system.model, "F1": f1, "low": low, "high": high})
    base = chart(rows).encode(
        y=listed(alt.Y, "system"), color=model_colour(results, "_model", legend=False)
    )
    bars = base.mark_rule(strokeWidth=2).encode(x=f1_scale(alt.X, "low"), x2="high:Q")
    means = base.mark_circle(size=70, opacity=1).encode(x="F1:Q")
    return Figure(
        *results.named(arena, "ranking", "Test F1 with 95 % intervals"),
        f"Entity-level micro F1, mean of the seeds. An interval takes in the variation between "
        f"test {arena.unit} and, given several, between seeds. Systems share the test set, so "
        "intervals may overlap where the paired test below finds a difference.",
        (bars + means).properties(width=460, height=alt.Step(18)),
    )


def _table(results: Results, arena: Arena, ranked: list[System]) -> Table:
    against = {c.first: c.row() for c in comparisons.against_chosen(arena)}
    unopposed = dict.fromkeys(comparisons.FORMATS) | {"verdict": "chosen"}
    rows = []
    for system in ranked:
        f1, low, high, _ = comparisons.interval(arena, system)
        rows.append(
            arena.row(system)
            | {"validation F1": arena.validation_f1(system), "F1": f1, "low": low, "high": high}
            | against.get(system, unopposed)
        )
    return Table(
        *results.named(arena, "ranking", "Each system against the chosen one"),
        "The chosen system has the best validation F1, so test data has no say in it. Low to high "
        "is the 95 % interval of test F1, and likewise for the difference. The verdict rests "
        "on p, which is corrected by Holm's method for this table. Undecided does not mean equal.",
        rows,
        percent("validation F1", "F1", "low", "high") | comparisons.FORMATS,
        {(ranked.index(arena.chosen), column): ("best",) for column in ("model", "setup", "F1")},
    )


def _folds(arena: Arena, system: System) -> dict[str, Any]:
    f1 = [fmean(seeds) for seeds in zip(*(run.fold_f1 for run in system.runs), strict=True)]
    mean, low, high, _ = across_folds(f1)
    each = " / ".join(f"{100 * value:.1f}" for value in f1)
    return arena.row(system) | {"mean": mean, "low": low, "high": high, "F1 by fold": each}
