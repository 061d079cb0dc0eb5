"""Tables and figures as files, by their endings. In each form, a user's words stay text."""

import re
from typing import Any

import vl_convert

from befund.report.items import Cell, Figure, Table
from befund.report.style import CONFIG

LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {char: f"{{{char}}}" for char in "[]*"}
LATEX |= {
    char: f"\\text{name}{{}}"
    for char, name in zip(
        "\\~^<>|", ["backslash", "asciitilde", "asciicircum", "less", "greater", "bar"], strict=True
    )
}
LATEX['"'] = "''"  # German babel reads a quotation mark as a command.
LATEX_MARKS = {"best": r"\textbf{%s}", "second": r"\underline{%s}", "seen": r"%s\rlap{*}"}
MARKDOWN_MARKS = {"best": "**%s**", "second": "_%s_", "seen": r"%s\*"}


def table_files(table: Table) -> dict[str, bytes]:
    heading, body = table.printed()
    forms = {"csv": _csv(table), "md": _markdown(heading, body), "tex": _latex(heading, body)}
    return {ending: text.encode() for ending, text in forms.items()}


def figure_files(figure: Figure) -> dict[str, bytes]:
    spec = figure.chart.to_dict(validate=False) | {"config": CONFIG}
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    # Gradients and clip paths are numbered anew in each figure, and the page holds them all.
    svg = re.sub(r'(<(?:clipPath|linearGradient) id="|="url\(#)', rf"\1{figure.name}-", svg)
    return {"svg": svg.encode(), "pdf": vl_convert.svg_to_pdf(svg)}


def escape_markup(text: str) -> str:
    """For Markdown and reStructuredText."""
    return re.sub(r"([\\`*_\[\]<>|&~$@]|:(?=//))", r"\\\1", " ".join(text.split()))


def _csv(table: Table) -> str:
    """A spreadsheet would run text that begins like a formula, so that gets a `'`."""

    def inert(value: Any) -> Any:
        risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if risky else value

    frame = table.frame.map(inert).rename(columns=inert)
    return frame.to_csv(index=False, lineterminator="\n", float_format="%.10g")


def _marked(text: str, cell: Cell, forms: dict[str, str]) -> str:
    for mark, form in forms.items():
        if mark in cell.marks:
            text = form % text
    return text


def _markdown(heading: list[Cell], body: list[list[Cell]]) -> str:
    rows = [
        [_marked(escape_markup(c.text), c, MARKDOWN_MARKS) for c in r] for r in (heading, *body)
    ]
    rows.insert(1, ["---:" if "number" in cell.marks else "---" for cell in heading])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _latex(heading: list[Cell], body: list[list[Cell]]) -> str:
    def text(cell: Cell) -> str:
        plain = " ".join(cell.text.split()).translate(str.maketrans(LATEX))
        plain = re.sub("^-", "$-$", plain) if "number" in cell.marks else plain
        return _marked(plain, cell, LATEX_MARKS)

    top, *rows = (" & ".join(map(text, row)) + r" \\" for row in (heading, *body))
    columns = "".join("r" if "number" in cell.marks else "l" for cell in heading) or "l"
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", top, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
