"""The things that a report is made of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

PERCENT = "percent"


@dataclass(frozen=True)
class Table:
    """`formats` says how a column is printed: PERCENT, or a specification for `format`."""

    name: str  # Of its files. Never a user's word.
    title: str
    caption: str
    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    folded: bool = False  # Long tables open on a click.

    def numeric(self) -> list[bool]:
        return [
            column in self.formats or pd.api.types.is_numeric_dtype(self.frame[column])
            for column in self.frame
        ]

    def cells(self) -> list[list[str]]:
        return [
            [_cell(value, self.formats.get(str(column))) for column, value in row.items()]
            for row in self.frame.to_dict("records")
        ]


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    chart: Any  # Altair's.


Item = Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    items: list[Item]


def percent(*columns: str | Iterable[str]) -> dict[str, str]:
    names = (name for c in columns for name in ([c] if isinstance(c, str) else c))
    return dict.fromkeys(names, PERCENT)


def _cell(value: Any, how: str | None) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "n/a"
    if how == PERCENT:
        return f"{100 * value:.1f}"
    return format(value, how or ("," if isinstance(value, int) else ".3g"))
