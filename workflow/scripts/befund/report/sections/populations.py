"""Population-based training: who descended from whom, and the schedule that won."""

from collections.abc import Iterator
from typing import Any

import altair as alt

from befund.report.items import Figure, Item, Table, percent, spoken
from befund.report.results import Results, Search
from befund.report.style import GREYS, PALETTE, chart, f1_scale
from befund.search.importance import logarithmic
from befund.study.naming import slug


def items(results: Results) -> Iterator[Item]:
    for number, search in enumerate(results.populations, 1):
        yield _lineage(number, search)
    yield Table(
        "schedules",
        "Winning schedules",
        "The settings of the best member's ancestors, which the final runs replay. "
        "The learning rate is the peak, which warm-up and decay scale as usual.",
        [
            names | _row(member)
            for names, search in results.populations
            for member in search["members"]
            if _won(member, search)
        ],
        percent("validation F1"),
    )
    yield Table(
        "members",
        "All members",
        "After each epoch, the weakest members take over a leader's state and vary its settings.",
        [
            names | _row(member) | {"state": "diverged" * member["diverged"]}
            for names, search in results.populations
            for member in search["members"]
        ],
        percent("validation F1"),
        open_rows=0,
    )


def _won(member: dict[str, Any], search: dict[str, Any]) -> bool:
    return bool(search["line"][member["generation"] - 1] == member["member"])


def _row(member: dict[str, Any]) -> dict[str, Any]:
    return (
        {"epoch": member["generation"], "member": member["member"], "parent": member["parent"]}
        | {spoken(name): value for name, value in member["settings"].items()}
        | {"validation F1": member["validation_f1"]}
    )


def _lineage(number: int, found: Search) -> Figure:
    names, search = found
    by_place = {(m["generation"], m["member"]): m for m in search["members"]}
    rows = []
    for member in sorted(search["members"], key=lambda member: _won(member, search)):
        parent = by_place.get((member["generation"] - 1, member["parent"]), member)
        here, before = (_row(m) | {"F1": 100 * m["validation_f1"]} for m in (member, parent))
        del here["validation F1"]
        marks = {"_won": _won(member, search), "_moved": parent["member"] != member["member"]}
        rows.append(here | {f"_{name} before": value for name, value in before.items()} | marks)
    epochs = alt.Axis(tickMinStep=1, format="d", grid=False)
    base = chart(rows).encode(
        x=alt.X("epoch:Q", title="Epoch", axis=epochs, scale=alt.Scale(zero=False, nice=False)),
        color=alt.condition("datum._won", alt.value(PALETTE[4]), alt.value(GREYS[1])),
    )
    axes = {"F1": f1_scale(alt.Y, "F1", "Validation F1")}
    for name, bounds in search["space"].items():
        scale = alt.Scale(type="log" if logarithmic(bounds) else "linear", zero=False, nice=False)
        axis = alt.Axis(format="~e" if name == "learning_rate" else "~f")
        title = spoken(name).capitalize()
        axes[spoken(name)] = alt.Y(f"{spoken(name)}:Q", title=title, scale=scale, axis=axis)
    dashes = alt.condition("datum._moved", alt.value([3, 3]), alt.value([1, 0]))
    layers = (
        base.mark_rule().encode(
            y=y, x2="_epoch before:Q", y2=f"_{name} before:Q", strokeDash=dashes
        )
        + base.mark_circle(size=30, opacity=1).encode(y=y)
        for name, y in axes.items()
    )
    title = "{model} on {train}, {setup}".format(**names)
    return Figure(
        f"lineage-{number}-{slug(title)}",
        f"Lineage: {title}",
        "A dot is one member after an epoch, and a line leads to it from its parent: dashed if it "
        "took over from another member. The winner's ancestors are in colour.",
        alt.concat(*(layer.properties(width=340, height=180) for layer in layers), columns=2),
    )
