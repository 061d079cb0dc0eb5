"""Across corpora: each training set on each test corpus."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import altair as alt

from befund.corpus.sentence import ALL_LABELS
from befund.report.arena import System
from befund.report.items import Figure, Item, Table, percent, points
from befund.report.results import Results
from befund.report.sections.models import FAIR_FORMATS, fair_scores
from befund.report.style import (
    GREYS,
    chart,
    f1_scale,
    heat_map,
    listed,
    model_colour,
    panels,
    shaded,
    share_colour,
    side_by_side,
    stacked,
)
from befund.scoring.fair import OUTCOMES
from befund.scoring.strict import Counts
from befund.study.naming import slug

Train = tuple[str, ...]
Row = dict[str, Any]


@dataclass
class Matrix:
    """One model and setup under one alignment."""

    title: str
    cells: dict[Train, dict[str, System]] = field(default_factory=dict)

    @property
    def tests(self) -> list[str]:
        return list(dict.fromkeys(test for row in self.cells.values() for test in row))

    def mean(self, test: str, *, seen: bool) -> float | None:
        systems = [row[test] for row in self.cells.values() if test in row]
        f1 = [system.f1 for system in systems if system.seen == seen]
        return fmean(f1) if f1 else None


def items(results: Results) -> Iterator[Item]:
    matrices = _matrices(results)
    for number, matrix in enumerate(matrices, 1):
        yield _table(f"matrix-{number}-{slug(matrix.title)}", matrix)
    if matrices:
        yield Figure(
            "matrix",
            "Train by test",
            "Test F1 in percent. A star marks a corpus whose train part was in training.",
            side_by_side({matrix.title: _heat_map(matrix) for matrix in matrices}, 2),
        )
    drops = [
        {
            "system": matrix.title,
            "tested on": test,
            "seen": seen,
            "unseen": unseen,
            "drop": unseen - seen,
        }
        for matrix in matrices
        for test in matrix.tests
        if (seen := matrix.mean(test, seen=True)) is not None
        and (unseen := matrix.mean(test, seen=False)) is not None
    ]
    caption = (
        "Mean test F1 of the training sets that hold a corpus's train part, and of the others."
    )
    if drops:
        yield Figure("drop", "The drop from seen to unseen", caption, _drops(drops))
    yield Table(
        "drop", "Seen and unseen", caption, drops, percent("seen", "unseen") | points("drop")
    )
    yield Table(
        "gains",
        "What adding a corpus gains",
        "Mean change in test F1, in points, over the pairs of training sets that differ only in "
        "the added corpus. A test corpus is the added one, already seen, or still unseen.",
        [row for matrix in matrices for row in _gains(matrix)],
        points("gain", "least", "most"),
    )
    yield from _checkpoints(results)


def _matrices(results: Results) -> list[Matrix]:
    found: dict[str, Matrix] = {}
    order = {condition: i for i, condition in enumerate(results.conditions)}
    placed = [(arena, system) for arena in results.arenas for system in arena.systems]
    for arena, system in sorted(placed, key=lambda pair: order[pair[1].condition]):
        if results.plan.config.experiments[system.condition.experiment].across:
            title = f"{system.model}, {system.setup}{arena.name.removeprefix(arena.corpus)}"
            matrix = found.setdefault(title, Matrix(title))
            matrix.cells.setdefault(system.condition.train, {})[arena.corpus] = system
    return [matrix for matrix in found.values() if len(matrix.tests) > 1]


def _micro(systems: list[System]) -> float:
    by_seed = zip(*(system.runs for system in systems), strict=True)
    pooled = (zip(*(run.counts[ALL_LABELS] for run in runs), strict=True) for runs in by_seed)
    return fmean(Counts(*map(sum, columns)).f1 for columns in pooled)


def _table(name: str, matrix: Matrix) -> Table:
    rows: list[Row] = []
    marks: dict[tuple[int, str], tuple[str, ...]] = {}
    for i, (train, cells) in enumerate(matrix.cells.items()):
        rows.append({"trained on": "+".join(train)} | {f"on {t}": s.f1 for t, s in cells.items()})
        if len(cells) == len(matrix.tests):
            rows[-1] |= {
                "micro": _micro(list(cells.values())),
                "macro": fmean(s.f1 for s in cells.values()),
            }
        marks |= {
            (i, f"on {t}"): ("seen",) * s.seen + ("flag",) * bool(s.collapsed)
            for t, s in cells.items()
        }
    columns = [*(f"on {test}" for test in matrix.tests), "micro", "macro"]
    for column in columns:
        ranked = sorted({row[column] for row in rows if column in row}, reverse=True)
        for i, row in enumerate(rows):
            for mark, value in zip(("best", "second"), ranked, strict=False):
                if row.get(column) == value:
                    marks[i, column] = (*marks.get((i, column), ()), mark)
    for seen in (True, False):
        means = {f"on {test}": matrix.mean(test, seen=seen) for test in matrix.tests}
        rows.append({"trained on": f"mean on {'' if seen else 'un'}seen data"} | means)
    return Table(
        name,
        f"Training sets by test corpus: {matrix.title}",
        "Test F1 in percent, mean over seeds. Shaded or starred: training held this corpus's "
        "train part. Bold is a column's best, underlined its second. Micro pools the entities of "
        "all test corpora; macro is the plain mean of the row's cells."
        + " A dagger marks a collapsed seed."
        * any("flag" in found for found in marks.values()),
        rows,
        percent(columns),
        marks,
    )


def _heat_map(matrix: Matrix) -> Any:
    rows: list[Any] = [
        {"trained on": "+".join(train), "tested on": test, "F1": 100 * s.f1}
        | shaded(100 * s.f1)
        | {"_text": f"{100 * s.f1:.1f}" + "*" * s.seen}
        for train, cells in matrix.cells.items()
        for test, s in cells.items()
    ]
    axes = ("tested on", "Tested on"), ("trained on", "Trained on")
    return heat_map(rows, *axes, share_colour("F1", "F1 (%)"), 52)


def _drops(drops: list[Row]) -> Any:
    base = chart(
        {
            "tested on": row["tested on"],
            "system": row["system"],
            "corpus": kind,
            "F1": 100 * row[kind],
        }
        for row in drops
        for kind in ("seen", "unseen")
    ).encode(x=f1_scale(alt.X, "F1"), y=listed(alt.Y, "tested on"))
    line = base.mark_line(color=GREYS[2]).encode(detail="tested on:N")
    ends = base.mark_point(size=70, filled=True, opacity=1, color=GREYS[0])
    return stacked(
        (line + ends.encode(shape=alt.Shape("corpus:N", title=None))).properties(width=420),
        "system",
    )


def _gains(matrix: Matrix) -> Iterator[Row]:
    changes: dict[tuple[str, str, str], list[float]] = {}
    for train, cells in matrix.cells.items():
        for added in train:
            before = matrix.cells.get(tuple(name for name in train if name != added), {})
            for test in (test for test in cells if test in before):
                kind = (
                    "added"
                    if test == added
                    else "already seen"
                    if test in train
                    else "still unseen"
                )
                changes.setdefault((added, test, kind), []).append(cells[test].f1 - before[test].f1)
    for (added, test, kind), found in sorted(changes.items()):
        yield {"system": matrix.title, "added": added, "tested on": test, "which is": kind} | {
            "pairs": len(found),
            "gain": fmean(found),
            "least": min(found),
            "most": max(found),
        }


def _checkpoints(results: Results) -> Iterator[Item]:
    """On each corpus, the largest training set without it that the most models have had."""
    rows, bars = [], []
    across = {name for name, e in results.plan.config.experiments.items() if e.across}
    for arena in results.arenas:
        unseen: dict[Train, list[System]] = {}
        for system in arena.systems:
            if not system.seen and system.condition.experiment in across:
                unseen.setdefault(system.condition.train, []).append(system)
        if not unseen:
            continue
        train = max(unseen, key=lambda train: (len(unseen[train]), len(train)))
        baselines = [s for s in arena.systems if s.condition.train == (arena.corpus,)]
        for s in unseen[train] + baselines:
            names = {"tested on": arena.name, "trained on": "+".join(s.condition.train)}
            role = {"model": s.model, "setup": s.setup, "role": "baseline" * s.seen}
            rows.append(names | role | (scores := fair_scores(s)))
            bars += [
                {"_panel": f"{'+'.join(train)} to {arena.name}", "model": s.model, "setup": s.setup}
                | {"_system": s.name, "outcome": name.upper(), "entities": scores[name.upper()]}
                for name in OUTCOMES
                if not s.seen
            ]
    yield Table(
        "unseen",
        "Checkpoints on the unseen corpus",
        "Strict and FairEval F1 in percent, with FairEval's counts. "
        "A baseline was trained on the test corpus's own train part alone.",
        rows,
        FAIR_FORMATS,
    )
    if bars:
        figure = (
            chart(bars)
            .mark_bar()
            .encode(
                x=listed(alt.X, "outcome", axis=alt.Axis(labelAngle=0)),
                xOffset=listed(alt.XOffset, "_system"),
                y=alt.Y("entities:Q", title="Entities"),
                color=model_colour(results),
            )
        )
        yield Figure(
            "unseen_errors",
            "Outcomes on the unseen corpus",
            "Correct (TP), spurious (FP), missed (FN), wrong label (LE), wrong boundary (BE) "
            "and both wrong (LBE), as FairEval counts them. Means over seeds.",
            panels(
                figure.properties(width=230, height=160),
                "_panel",
                3,
                y="independent",
                x="independent",
                xOffset="independent",
            ),
        )
