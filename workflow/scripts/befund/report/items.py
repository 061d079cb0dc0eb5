"""The things that a report is made of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

PERCENT, POINTS, P_VALUE = "percent", "points", "p"


class Cell(NamedTuple):
    text: str
    marks: tuple[str, ...]  # Of number, best, second, seen and flag.


@dataclass
class Table:
    """`formats` says how a column is printed: as above, or by a specification for `format`."""

    name: str  # Of its files.
    title: str
    caption: str
    rows: Any
    formats: Mapping[str, str] = field(default_factory=dict)
    marks: Mapping[tuple[int, str], tuple[str, ...]] = field(default_factory=dict)
    open_rows: int = 40  # With more, the page shows it on a click.

    def __post_init__(self) -> None:
        self.frame = pd.DataFrame(self.rows)
        if "flag" in self.frame:
            self.frame["flag"] = self.frame.pop("flag")  # Last.

    def printed(self) -> tuple[list[Cell], list[list[Cell]]]:
        """Heading and body. Empty columns are left out, and so is the name of a lone corpus."""
        frame = self.frame
        columns = [
            str(name)
            for name in frame
            if not (frame[name].isna() | (frame[name] == "")).all()
            and not (name in ("test", "train", "corpus") and frame[name].nunique() == 1)
        ]
        kinds = {
            name: ("number",)
            if name in self.formats or pd.api.types.is_numeric_dtype(frame[name])
            else ()
            for name in columns
        }
        body = [
            [
                _cell(row[n], self.formats.get(n), kinds[n] + self.marks.get((i, n), ()))
                for n in columns
            ]
            for i, row in enumerate(frame.to_dict("records"))
        ]
        return [Cell(name, kinds[name]) for name in columns], body


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    chart: Any  # Altair's.


@dataclass(frozen=True)
class Text:
    paragraphs: list[str]
    warning: bool = False
    name: str = ""  # Of its file, if it has one.


Item = Table | Figure | Text


def percent(*columns: str | Iterable[str]) -> dict[str, str]:
    names = (name for c in columns for name in ([c] if isinstance(c, str) else c))
    return dict.fromkeys(names, PERCENT)


def points(*columns: str) -> dict[str, str]:
    return dict.fromkeys(columns, POINTS)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def joined(names: Iterable[str], word: str = "and") -> str:
    *others, last = list(dict.fromkeys(names)) or ["none"]
    return f"{', '.join(others)} {word} {last}" if others else last


def spoken(setting: str) -> str:
    return setting.replace("_", " ").replace("warmup", "warm-up")


def _cell(value: Any, how: str | None, marks: tuple[str, ...]) -> Cell:
    return Cell(_text(value, how) + "\u2020" * ("flag" in marks), marks)


def _text(value: Any, how: str | None) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if how in (PERCENT, POINTS):
        return format(100 * value, "z.1f" if how == PERCENT else "+z.1f")
    if how == P_VALUE:
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    return format(value, how or ("," if isinstance(value, int) else ".3g"))
