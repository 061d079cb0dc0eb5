"""The look that all figures share."""

from collections.abc import Iterable, Mapping
from typing import Any

import altair as alt

from befund.report.results import Results

# Okabe and Ito's colours without the yellow, then Paul Tol's muted ones: safe for colour blindness.
PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#332288"]
PALETTE += ["#999933", "#882255", "#44aa99", "#000000", "#aa4499"]
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
CONFIG = {
    "font": FONT,
    "view": {"stroke": None},
    "axis": {"labelFontSize": 11, "titleFontSize": 11, "gridColor": "#e8e8e8", "labelLimit": 320},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "title": None, "labelLimit": 320},
    "legend": {"labelFontSize": 11, "labelLimit": 320, "symbolLimit": 0},
}


def chart(rows: Iterable[Mapping[str, Any]]) -> Any:
    """Users' words are only ever values in `rows`, never field names or expressions."""
    return alt.Chart({"values": list(rows)})


def model_colour(results: Results, *, legend: bool = True) -> Any:
    models = list(results.plan.models)
    colours = [PALETTE[i % len(PALETTE)] for i in range(len(models))]
    colour = alt.Color("model:N", title="Model", scale=alt.Scale(domain=models, range=colours))
    return colour if legend else colour.legend(None)


def f1_axis(title: str) -> Any:
    return alt.Axis(
        title=f"{title} (%)", labelExpr="format(100 * datum.value, '.3~f')", tickCount=5
    )


def in_order(field: str) -> Any:
    """Sorts by a field that holds each row's rank."""
    return alt.EncodingSortField(field, op="min")
