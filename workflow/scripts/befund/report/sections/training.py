"""Learning curves, and what each condition cost."""

from collections.abc import Iterator
from typing import Any

import altair as alt

from befund.report.arena import Arena, System
from befund.report.items import Figure, Item, Table, percent
from befund.report.results import Results
from befund.report.style import chart, f1_scale, listed, model_colour, panels
from befund.study.jobs import AdaptJob

SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]
SHAPES += ["triangle-left", "triangle-right"]


def items(results: Results) -> Iterator[Item]:
    several = len({results.trained_on(condition) for condition in results.conditions}) > 1
    curves = [
        {"model": c.model, "setup": f"{results.trained_on(c)}: " * several + results.setup(c)}
        | {
            "seed": job.seed,
            "_run": job.key,
            "epoch": epoch["epoch"],
            "loss": max(epoch["loss"], 1e-5),
        }
        | {"F1": 100 * epoch["validation_f1"]}
        for c, _, job in results.finished_runs(results.conditions)
        for epoch in results.record(job.result)["curve"]
    ]
    if curves:
        loss = alt.Y(
            "loss:Q",
            title="Training loss (log scale)",
            scale=alt.Scale(type="log", nice=False, padding=6),
        )
        yield _curves(
            results, curves, "curves", "Validation F1", f1_scale(alt.Y, "F1", "Validation F1")
        )
        yield _curves(
            results,
            curves,
            "loss",
            "Training loss",
            loss,
        )
    costs = []
    for arena in results.arenas:
        own = {system: _cost(results, system) for system in arena.systems if system.seen}
        costs += [arena.row(system) | cost for system, cost in own.items()]
        if len({(system.model, system.setup) for system in own}) > 1:
            yield _compute(results, arena, own)
    yield Table(
        "compute",
        "Compute",
        "Minutes of training and validation, without start-up and queueing. A frozen encoder's "
        "one pass, and whatever else conditions share, counts for each of them.",
        costs,
        percent("F1")
        | dict.fromkeys(["pre-training", "encoder pass", "search", "final runs", "total"], ",.2f"),
    )


def _curves(results: Results, rows: list[dict[str, Any]], name: str, what: str, y: Any) -> Figure:
    x = alt.X("epoch:Q", title="Epoch", scale=alt.Scale(zero=False, nice=False))
    lines = (
        chart(rows)
        .mark_line(strokeWidth=1, point=alt.OverlayMarkDef(size=10))
        .encode(
            x=x.axis(
                labelExpr="datum.value % 1 ? '' : datum.value",
                ticks=False,
                grid=False,
                labelPadding=5,
            ),
            y=y,
            color=model_colour(results),
            detail="_run:N",
        )
    )
    return Figure(
        name,
        f"{what} by epoch",
        "A line is one final run. Each is tested at its best epoch on validation data.",
        panels(lines.properties(width=250, height=160), "setup", 3, x="independent"),
    )


def _cost(results: Results, system: System) -> dict[str, Any]:
    folds = system.condition.folds
    jobs = [next(iter(fold.runs.values())) for fold in folds]
    passes = [e.result for job in jobs for e in job.encodings.values() if e.result.exists()]
    searches = [fold.search.result for fold in folds if fold.search and fold.search.result.exists()]
    trials = [trial for path in searches for trial in results.record(path).get("trials", [])]
    members = [member for path in searches for member in results.record(path).get("members", [])]
    adapted = {job.model.result for job in jobs if isinstance(job.model, AdaptJob)}
    records = [record for run in system.runs for record in run.records]
    seconds = {
        "pre-training": sum(results.record(p)["seconds"] for p in adapted if p.exists()),
        "encoder pass": sum(results.record(path)["seconds"] for path in passes),
        "search": sum(epoch["seconds"] for trial in trials for epoch in trial["curve"][-1:])
        + sum(member["seconds"] for member in members),
        "final runs": sum(record["train_seconds"] for record in records),
    }
    minutes = {name: value / 60 or None for name, value in seconds.items()}
    device = ", ".join(sorted({record["device"]["type"].upper() for record in records}))
    return minutes | {"total": sum(seconds.values()) / 60, "device": device, "F1": system.f1}


def _compute(results: Results, arena: Arena, costs: dict[System, dict[str, Any]]) -> Figure:
    points = chart(
        {"system": s.name, "_model": s.model, "_setup": s.setup}
        | {"minutes": max(cost["total"], 1e-3), "F1": 100 * s.f1}
        for s, cost in costs.items()
    ).mark_point(size=70, filled=True, opacity=0.85)
    legend = alt.Legend(symbolFillColor="grey")
    return Figure(
        *results.named(arena, "compute", "Compute against F1"),
        "Mean test F1 against the time of a condition's search and all of its seeds.",
        points.encode(
            x=alt.X(
                "minutes:Q", title="Minutes (log scale)", scale=alt.Scale(type="log", padding=12)
            ),
            y=f1_scale(alt.Y, "F1"),
            color=model_colour(results, "_model"),
            shape=listed(
                alt.Shape, "_setup", "Setup", legend=legend, scale=alt.Scale(range=SHAPES)
            ),
        ).properties(width=460, height=280),
    )
