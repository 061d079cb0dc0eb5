"""The section that compares models."""

from collections.abc import Iterator
from statistics import fmean, stdev

import altair as alt
import pandas as pd

from befund.corpus.sentence import ALL_LABELS
from befund.report.items import Figure, Item, Table, percent
from befund.report.results import Results
from befund.report.style import chart, f1_axis, in_order, model_colour


def items(results: Results) -> Iterator[Item]:
    if results.systems:
        yield _every_seed(results)
        yield _scores(results)
        yield from _labels(results)


def _every_seed(results: Results) -> Figure:
    models = list(results.plan.models)
    base = chart(
        system.row()
        | {"seed": run.seed, "f1": run.f1, "rank": rank}
        | {"order": models.index(system.condition.model)}
        for rank, system in enumerate(results.distinct)
        for run in system.runs
    ).encode(y=alt.Y("model:N", title=None, sort=in_order("order")))
    scale = alt.Scale(zero=False, padding=10)
    seeds = base.mark_point(size=50).encode(
        x=alt.X("f1:Q", scale=scale, axis=f1_axis("Test F1")),
        color=model_colour(results, legend=False),
    )
    means = base.mark_tick(color="black", thickness=2, size=14).encode(x="mean(f1):Q")
    return Figure(
        "conditions",
        "Models by condition",
        "Entity-level micro F1 on the test part. A circle is one seed, a bar their mean.",
        (means + seeds)
        .properties(width=420)
        .facet(
            row=alt.Row("setup:N", sort=in_order("rank"), header=alt.Header(labelOrient="top")),
            column="corpus:N",
        )
        .resolve_scale(y="independent"),
    )


def _scores(results: Results) -> Table:
    rows = []
    for system in results.distinct:
        micro = [run.counts[ALL_LABELS].scores() for run in system.runs]
        f1 = [run.f1 for run in system.runs]
        rows.append(
            system.row()
            | {"validation F1": system.validation_f1}
            | {name: fmean(scores[name] for scores in micro) for name in ("precision", "recall")}
            | {"F1": system.f1, "SD": stdev(f1) if len(f1) > 1 else None}
            | {"F1 by seed": " / ".join(f"{100 * value:.1f}" for value in f1)}
        )
    return Table(
        "conditions",
        "Scores by condition",
        "Means over seeds, in percent, on the test part unless marked. SD is between seeds.",
        pd.DataFrame(rows),
        percent("validation F1", "precision", "recall", "F1", "SD"),
    )


def _labels(results: Results) -> Iterator[Item]:
    rows = [
        system.row() | {"label": label, "seed": run.seed} | counts.scores()
        for system in results.distinct
        for run in system.runs
        for label, counts in run.counts.items()
        if label != ALL_LABELS and counts.support
    ]
    if not rows:
        return
    yield Table(
        "labels",
        "Scores by label",
        "Means over seeds on the test part, in percent. Support is the number of gold entities.",
        pd.DataFrame(rows)
        .groupby(["corpus", "model", "setup", "label", "support"], sort=False, as_index=False)[
            ["precision", "recall", "f1"]
        ]
        .mean(),
        percent("precision", "recall", "f1"),
    )
