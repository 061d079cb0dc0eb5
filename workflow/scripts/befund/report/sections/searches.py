"""The searches: their course, their best settings, and which settings mattered."""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import altair as alt

from befund.report.items import Figure, Item, Table, percent, spoken
from befund.report.results import Results, Search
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
from befund.search.importance import logarithmic
from befund.study.naming import slug
from befund.study.settings import WHOLE_NUMBERS

EDGE = 0.05  # Of a range without steps, this share at each end is its edge.
NATURAL_LIMITS = {
    ("warmup", 0),
    ("warmup", 1),
    ("weight_decay", 0),
    ("layer_decay", 1),
    ("epochs", 1),
    ("batch_size", 1),
}
CROSS = "M-1-.6L-.6-1 0-.4.6-1 1-.6.4 0 1 .6.6 1 0 .4-.6 1-1 .6-.4 0Z"


def items(results: Results) -> Iterator[Item]:
    if not results.searches:
        return
    yield Table(
        "best_settings",
        "Best settings",
        "The trial with the highest validation F1; the tuned final runs use its settings. "
        "At an edge of its range, a better value may lie outside.",
        [
            names
            | {spoken(name): value for name, value in search["settings"].items()}
            | {"validation F1": search["validation_f1"], "trials": len(search["trials"])}
            | {fate: sum(t[fate] for t in search["trials"]) for fate in ("pruned", "diverged")}
            | {"at the edge": ", ".join(f"{spoken(n)} ({end})" for n, end in edges(search).items())}
            for names, search in results.searches
        ],
        percent("validation F1"),
    )
    several = len({names["train"] for names, _ in results.searches}) > 1
    groups: dict[str, list[Search]] = {}
    for names, search in results.searches:
        title = f"{names['train']}: " * several + names["setup"]
        groups.setdefault(title, []).append((names, search))
    yield _history(results, groups)
    yield from _importances(groups)
    for number, (title, searches) in enumerate(groups.items(), 1):
        name = f"{number}-{slug(title)}"
        yield _slices(results, name, title, searches)
        if len(_searched(searches[0][1])) > 1:
            yield _parallel(name, title, searches)
    yield Table(
        "trials",
        "All trials",
        "A trial scores its best epoch on validation data.",
        [
            names | _trial(trial) | {"epochs run": len(trial["curve"])}
            for names, search in results.searches
            for trial in search["trials"]
        ],
        {"F1": ".1f"},
        open_rows=0,
    )


def edges(search: dict[str, Any]) -> dict[str, str]:
    """The settings whose best value lies at the `low` or the `high` end of their range.

    Ranges of two values, and ends that nothing can pass, do not count.
    """
    found = {}
    for name, bounds in _searched(search).items():
        value, span = search["settings"][name], bounds["high"] - bounds["low"]
        step = bounds.get("step") or (1 if name in WHOLE_NUMBERS else 0)
        reach = 1e-9 if step > EDGE * span else EDGE
        place = _place(value, bounds)
        # In even steps over several orders of magnitude, the lowest twentieth holds most of them.
        low = place < reach and (bounds["low"] <= 0 or value < 2 * bounds["low"])
        end = "low" if low else "high" if place > 1 - reach else None
        if end and span > step and (name, bounds[end]) not in NATURAL_LIMITS:
            found[name] = end
    return found


def _searched(search: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {name: r for name, r in search["space"].items() if r["low"] < r["high"]}


def _place(value: float, bounds: dict[str, Any]) -> float:
    """From 0 at the low end to 1 at the high one."""
    value, low, high = (
        math.log(x) if bounds["log"] else x for x in (value, bounds["low"], bounds["high"])
    )
    return (value - low) / (high - low)


def _trial(trial: dict[str, Any]) -> dict[str, Any]:
    fate = "diverged" if trial["diverged"] else "pruned" if trial["pruned"] else "complete"
    settings = {spoken(name): value for name, value in trial["settings"].items()}
    return {"trial": trial["trial"], **settings, "F1": 100 * trial["validation_f1"], "state": fate}


def _dots(base: Any) -> Any:
    shape = alt.condition("datum.state == 'complete'", alt.value("circle"), alt.value(CROSS))
    return base.mark_point(size=22, filled=True).encode(
        y=f1_scale(alt.Y, "F1", "Validation F1"), shape=shape
    )


def _history(results: Results, groups: dict[str, list[Search]]) -> Figure:
    rows = [
        {"model": names["model"], "_search": title, **_trial(trial), "_best": 100 * best}
        for title, searches in groups.items()
        for names, search in searches
        for trial, best in zip(
            search["trials"],
            accumulate((trial["validation_f1"] for trial in search["trials"]), max),
            strict=True,
        )
    ]
    x = alt.X("trial:Q", title="Trial", axis=alt.Axis(tickMinStep=1), scale=alt.Scale(nice=False))
    base = chart(rows).encode(color=model_colour(results)).encode(x=x)
    line = base.mark_line(interpolate="step-after", strokeWidth=1.5).encode(y="_best:Q")
    return Figure(
        "search_history",
        "Search history",
        "A dot is one trial, a cross if it was stopped early, and a line the best so far. "
        "Trial 1 has the default settings, or the nearest in the space.",
        panels(
            (_dots(base) + line).properties(width=250, height=190), "_search", 3, y="independent"
        ),
    )


def _importances(groups: dict[str, list[Search]]) -> Iterator[Figure]:
    rows: list[Any] = [
        {"search": f"{names['model']}, {title}", "setting": spoken(name)}
        | {"importance": 100 * share, **shaded(100 * share)}
        for title, searches in groups.items()
        for names, search in searches
        for name, share in search["importances"].items()
    ]
    if rows:
        yield Figure(
            "search_importance",
            "Importance of each setting",
            "Each setting's share, in percent, of the variance in validation F1 that single "
            "settings explain (functional ANOVA of a Gaussian process). "
            "With 20 trials or so, it can credit the wrong setting.",
            heat_map(
                rows, ("setting", None), ("search", None), share_colour("importance", "%"), 46
            ),
        )


def _slices(results: Results, name: str, title: str, searches: list[Search]) -> Figure:
    rows = [{"model": names["model"], **_trial(t)} for names, s in searches for t in s["trials"]]
    dots = _dots(chart(rows).encode(color=model_colour(results))).properties(width=150, height=170)
    slices: list[Any] = []
    for setting, bounds in (_searched(searches[0][1]) or searches[0][1]["space"]).items():
        domain = [bounds["low"], bounds["high"]]
        scale = alt.Scale(
            type="log" if logarithmic(bounds) else "linear", domain=domain, nice=False, padding=8
        )
        axis = alt.Axis(
            format="~e" if setting == "learning_rate" else "~f", tickCount=3, grid=False
        )
        x = alt.X(
            f"{spoken(setting)}:Q", title=spoken(setting).capitalize(), scale=scale, axis=axis
        )
        slices.append(
            dots.encode(x=x, **{"y": f1_scale(alt.Y, "F1").title(None)} if slices else {})
        )
    return Figure(
        f"search_slices-{name}",
        f"Validation F1 by setting: {title}",
        "A dot is one trial, a cross if it was stopped early. An axis spans the searched range.",
        alt.hconcat(*slices, spacing=8).resolve_scale(y="shared"),
    )


def _parallel(name: str, title: str, searches: list[Search]) -> Figure:
    rows = []
    for names, search in searches:
        scores = [100 * trial["validation_f1"] for trial in search["trials"]]
        axes = {spoken(setting): bounds for setting, bounds in _searched(search).items()}
        axes["F1"] = {"low": min(scores), "high": max(scores) + 1e-9, "log": False}
        ranked = sorted(map(_trial, search["trials"]), key=lambda trial: trial["F1"])
        for rank, trial in enumerate(ranked, 1):
            rows += [
                {"model": names["model"], **trial, "_axis": axis, "_rank": rank / len(ranked)}
                | {
                    "_place": _place(
                        trial[axis], bounds | {"log": axis != "F1" and logarithmic(bounds)}
                    ),
                    "_ends": rank == 1,
                }
                | {f"_{end}": f"{bounds[end]:.3g}" for end in ("low", "high")}
                for axis, bounds in axes.items()
            ]
    x = listed(
        alt.X,
        "_axis",
        axis=alt.Axis(
            labelAngle=-30, grid=True, gridColor="#999", domain=False, ticks=False, labelPadding=18
        ),
    )
    base = chart(rows).encode(x=x.scale(padding=0.2))
    shade = alt.Color(
        "_rank:Q", legend=None, scale=alt.Scale(range=["#e3e3e3", "#111"], type="pow", exponent=4)
    )
    y = alt.Y("_place:Q", axis=None, scale=alt.Scale(domain=[0, 1]))
    lines = base.mark_line(strokeWidth=1).encode(y=y, color=shade, detail="_rank:Q")
    ends = base.transform_filter("datum._ends").mark_text(fontSize=10)
    labels = ends.encode(text="_high:N", y=alt.value(-8)) + ends.encode(
        text="_low:N", y=alt.value(159)
    )
    figure = (lines + labels).properties(width=270, height=150)
    return Figure(
        f"search_parallel-{name}",
        f"Parallel coordinates: {title}",
        "A line is one trial: the darker, the higher its rank in validation F1. "
        "Axes are scaled as in the figure above.",
        panels(figure, "model", 3, x="independent"),
    )
