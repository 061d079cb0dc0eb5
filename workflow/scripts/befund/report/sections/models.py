"""All conditions side by side, and what tuning and pre-training change."""

from collections.abc import Iterator
from statistics import fmean, stdev
from typing import Any

import altair as alt

from befund.corpus.sentence import ALL_LABELS
from befund.report import comparisons
from befund.report.arena import Arena, System
from befund.report.items import Figure, Item, Table, percent, points
from befund.report.results import Results
from befund.report.style import chart, f1_scale, listed, model_colour, stacked
from befund.scoring.fair import OUTCOMES
from befund.study.config import UNTUNED


def items(results: Results) -> Iterator[Item]:
    systems = [(arena, system) for arena in results.arenas for system in arena.systems]
    for arena in results.arenas:
        if any(len(system.runs) > 1 for system in arena.systems):
            yield _every_seed(results, arena)
        if len({system.setup for system in arena.systems}) > 1:
            yield _overview(results, arena)
    yield Table(
        "conditions",
        "Scores by condition",
        "Means over seeds, in percent, on the test part unless marked. SD is between seeds."
        + " An ensemble has the entities that most of its seeds predict."
        * any(system.is_ensemble for _, system in systems),
        [arena.row(system) | _scores(arena, system) for arena, system in systems],
        percent("validation F1", "precision", "recall", "F1", "SD"),
    )
    yield Table(
        "faireval",
        "Strict F1 and FairEval",
        "FairEval counts a near miss as one error, where strict F1 counts two. Counts are means "
        "over seeds: correct (TP), spurious (FP), missed (FN), wrong label (LE), wrong boundary "
        "(BE), and both wrong (LBE).",
        [arena.row(system) | fair_scores(system) for arena, system in systems],
        FAIR_FORMATS,
    )
    yield Table(
        "tuning",
        "Best default run against worst tuned run",
        "Test F1 of single seeds. A positive margin means that every tuned seed beats every "
        "default seed. This describes the runs, and is no test.",
        [row for arena in results.arenas for row in _tuning(arena)],
        percent("best default", "worst tuned") | points("margin", "gain in mean"),
    )
    yield Table(
        "bases",
        "Models against their base",
        "Mean test F1 of a model and of the one it was adapted from, under the same setup. "
        "The micro average is tested, with Holm's correction for each test set's rows.",
        [row for arena in results.arenas for row in _bases(results, arena)],
        percent("F1", "base F1") | comparisons.FORMATS,
    )


FAIR_FORMATS = percent("strict F1", "FairEval F1") | {name.upper(): ",.0f" for name in OUTCOMES}


def fair_scores(system: System) -> dict[str, Any]:
    means = {name: fmean(run.fair[name] for run in system.runs) for name in ("f1", *OUTCOMES)}
    scores = {"strict F1": system.f1, "FairEval F1": means.pop("f1")}
    return scores | {name.upper(): value for name, value in means.items()}


def _every_seed(results: Results, arena: Arena) -> Figure:
    base = chart(
        {"model": s.who, "_model": s.model, "setup": s.setup, "seed": run.seed}
        | {"F1": 100 * run.f1, "mean": 100 * s.f1, "_collapsed": run in s.collapsed}
        for s in arena.systems
        for run in s.runs
    ).encode(y=listed(alt.Y, "model"))
    seeds = base.mark_point(size=50, opacity=1).encode(
        x=f1_scale(alt.X, "F1"),
        color=model_colour(results, "_model", legend=False),
        shape=alt.condition("datum._collapsed", alt.value("triangle-down"), alt.value("circle")),
    )
    means = base.mark_tick(color="black", thickness=1.5, size=14).encode(x="mean:Q")
    return Figure(
        *results.named(arena, "conditions", "Every seed of every condition"),
        "Entity-level micro F1 on the test part. A circle is one seed, a triangle a collapsed "
        "seed, and a bar the mean of all seeds.",
        stacked((means + seeds).properties(width=560, height=alt.Step(17)), "setup"),
    )


def _overview(results: Results, arena: Arena) -> Table:
    rows: dict[str, dict[str, Any]] = {}
    marks: dict[tuple[int, str], tuple[str, ...]] = {}
    for system in arena.systems:
        rows.setdefault(system.who, {"model": system.who})[system.setup] = system.f1
        if system.collapsed:
            marks[list(rows).index(system.who), system.setup] = ("flag",)
    return Table(
        *results.named(arena, "overview", "Mean test F1 by model and setup"),
        "In percent." + " A dagger marks a mean that includes a collapsed seed." * bool(marks),
        list(rows.values()),
        percent(system.setup for system in arena.systems),
        marks,
    )


def _scores(arena: Arena, system: System) -> dict[str, Any]:
    f1 = [run.f1 for run in system.runs]
    return (
        {"validation F1": arena.validation_f1(system)}
        | {name: system.mean(ALL_LABELS, name) for name in ("precision", "recall")}
        | {"F1": system.f1, "SD": stdev(f1) if len(f1) > 1 else None}
        | {"F1 by seed": " / ".join(f"{100 * value:.1f}" for value in f1)}
    )


def _nearest(system: System, others: list[System]) -> System | None:
    """One of its own experiment, if there is any."""
    own = [s for s in others if s.condition.experiment == system.condition.experiment]
    return next(iter(own or others), None)


def _how(system: System) -> tuple[object, ...]:
    condition = system.condition
    return condition.train, condition.method, condition.tuning, system.is_ensemble


def _tuning(arena: Arena) -> Iterator[dict[str, Any]]:
    single = [system for system in arena.systems if not system.is_ensemble]
    for tuned in (s for s in single if s.condition.tuning != UNTUNED):
        defaults = [
            s
            for s in single
            if (s.who, s.condition.method, s.condition.tuning)
            == (tuned.who, tuned.condition.method, UNTUNED)
        ]
        if default := _nearest(tuned, defaults):
            best, worst = max(r.f1 for r in default.runs), min(r.f1 for r in tuned.runs)
            yield arena.row(tuned) | {
                "best default": best,
                "worst tuned": worst,
                "margin": worst - best,
                "gain in mean": tuned.f1 - default.f1,
                "flag": tuned.flag or default.flag,
            }


def _bases(results: Results, arena: Arena) -> Iterator[dict[str, Any]]:
    pairs = []
    for system in arena.systems:
        name = results.plan.config.models[system.model].base
        bases = [s for s in arena.systems if s.model == name and _how(s) == _how(system)]
        if base := _nearest(system, bases):
            pairs.append((system, base))
    for comparison in comparisons.compare(arena, pairs):
        system, base = comparison[:2]
        for label in (ALL_LABELS, *arena.labels):
            ours, theirs = system.mean(label), base.mean(label)
            row = {"base": base.model, "label": label, "F1": ours, "base F1": theirs}
            tested = comparison.row() | {"flag": system.flag or base.flag}
            yield (
                arena.row(system)
                | row
                | (tested if label == ALL_LABELS else {"difference": ours - theirs})
            )
