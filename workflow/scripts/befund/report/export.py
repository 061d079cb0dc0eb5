"""Tables and figures as files, by their endings."""

from typing import Any

import vl_convert

from befund.report.items import Figure, Table
from befund.report.style import CONFIG


def table_files(table: Table) -> dict[str, bytes]:
    return {"csv": _csv(table).encode()}


def figure_files(figure: Figure) -> dict[str, bytes]:
    svg = vl_convert.vegalite_to_svg(specification(figure), allowed_base_urls=[])
    return {"svg": svg.encode(), "pdf": vl_convert.svg_to_pdf(svg)}


def specification(figure: Figure) -> dict[str, Any]:
    spec: dict[str, Any] = figure.chart.to_dict(validate=False)
    return spec | {"config": CONFIG}


def _csv(table: Table) -> str:
    """Unrounded. A spreadsheet would run text that begins like a formula, so that gets a `'`."""

    def inert(value: Any) -> Any:
        risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if risky else value

    return table.frame.map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")
