"""The section on the searches."""

from collections.abc import Iterator
from itertools import accumulate

import altair as alt
import pandas as pd

from befund.report.items import Figure, Item, Table, percent
from befund.report.results import Results
from befund.report.style import chart, f1_axis, model_colour


def items(results: Results) -> Iterator[Item]:
    if not results.searches:
        return
    yield Table(
        "best_settings",
        "Best settings",
        "The trial with the highest validation F1. The tuned final runs use its settings.",
        pd.DataFrame(
            names | search["settings"] | {"validation F1": search["validation_f1"]}
            for names, search in results.searches
        ),
        percent("validation F1"),
    )
    rows = [
        names | {"trial": trial["trial"], "f1": trial["validation_f1"], "best": best}
        for names, search in results.searches
        for trial, best in zip(
            search["trials"],
            accumulate((trial["validation_f1"] for trial in search["trials"]), max),
            strict=True,
        )
    ]
    base = chart(rows).encode(x=alt.X("trial:Q", title="Trial"), color=model_colour(results))
    y = alt.Y("f1:Q", scale=alt.Scale(zero=False), axis=f1_axis("Validation F1"))
    yield Figure(
        "search_history",
        "Search history",
        "A dot is one trial, the line the best so far. Trial 1 has the default settings.",
        (
            base.mark_circle().encode(y=y)
            + base.mark_line(interpolate="step-after").encode(y="best:Q")
        )
        .properties(width=260, height=180)
        .facet(column="setup:N", row="corpus:N"),
    )
