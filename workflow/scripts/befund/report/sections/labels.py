"""Scores by label."""

from collections.abc import Iterator
from statistics import median
from typing import Any

import altair as alt

from befund.report.arena import Arena, System
from befund.report.items import Figure, Item, Table, percent
from befund.report.results import Results
from befund.report.style import (
    chart,
    f1_scale,
    heat_map,
    listed,
    model_colour,
    panels,
    shaded,
    share_colour,
)

MOST_LABELS = 40  # In a figure. Tables have all.


def shown_labels(counts: dict[str, int]) -> list[str]:
    return sorted(counts, key=lambda label: -counts[label])[:MOST_LABELS]


def items(results: Results) -> Iterator[Item]:
    for arena in results.arenas:
        if len(arena.labels) > 1:
            yield _means(results, arena)
            yield _seeds(results, arena)
    yield Table(
        "labels",
        "Scores by label",
        "On the test part, in percent: means over seeds, then the F1 of the lowest, the middle "
        "and the highest seed. Support is the number of gold entities.",
        [
            arena.row(system) | {"label": label, "support": support} | _scores(system, label)
            for arena in results.arenas
            for system in arena.systems
            for label, support in arena.labels.items()
        ],
        percent("precision", "recall", "F1", "lowest", "middle", "highest"),
    )


def _scores(system: System, label: str) -> dict[str, Any]:
    f1 = [run.counts[label].f1 for run in system.runs]
    means = {name: system.mean(label, name.lower()) for name in ("precision", "recall", "F1")}
    return means | {"lowest": min(f1), "middle": median(f1), "highest": max(f1)}


def _means(results: Results, arena: Arena) -> Figure:
    rows: list[Any] = [
        {"system": system.name + " \u2020" * bool(system.collapsed), "label": label}
        | {"F1": (f1 := 100 * system.mean(label)), **shaded(f1)}
        for system in arena.systems
        for label in shown_labels(arena.labels)
    ]
    cell = 40 if len(arena.labels) < 15 else 22
    return Figure(
        *results.named(arena, "labels", "Mean F1 by label"),
        f"Test F1 in percent, for up to {MOST_LABELS} labels, the most frequent first."
        + " A dagger marks a system with a collapsed seed."
        * any(s.collapsed for s in arena.systems),
        heat_map(rows, ("label", None), ("system", None), share_colour("F1", "F1 (%)"), cell),
    )


def _seeds(results: Results, arena: Arena) -> Figure:
    seeds = chart(
        {"system": system.name, "_model": system.model, "seed": run.seed}
        | {"label": f"{label} ({arena.labels[label]:,})", "F1": 100 * run.counts[label].f1}
        for system in arena.best_per_model
        for label in shown_labels(arena.labels)
        for run in system.runs
    )
    points = seeds.mark_point(size=30).encode(
        x=f1_scale(alt.X, "F1"),
        y=listed(alt.Y, "label", axis=alt.Axis(grid=True)),
        color=model_colour(results, "_model", legend=False),
    )
    return Figure(
        *results.named(arena, "label_seeds", "Every seed by label"),
        "Each model in its best setup on validation data. A circle is one seed. "
        "In brackets, the label's gold entities in the test part.",
        panels(points.properties(width=200, height=alt.Step(14)), "system", 4),
    )
