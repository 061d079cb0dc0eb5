"""Writes the report: the page, `tables/` and `figures/`."""

from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from befund import __version__
from befund.errors import BefundError
from befund.files import atomic, read_json, write_json
from befund.report import data, models, searches
from befund.report.export import figure_files, table_files
from befund.report.items import Item, Section, Table
from befund.report.results import Results
from befund.study.plan import Plan

SECTIONS = {"Models": models.items, "Searches": searches.items, "Data": data.items}


def build_report(plan: Plan) -> str:
    """Returns a line for the user."""
    results = Results(plan)
    if not results.parts:
        raise BefundError(f"{plan.results} holds nothing of this study yet; run `snakemake` first")
    sections = [
        Section(title, found)
        for title, items in SECTIONS.items()
        if (found := list(items(results)))
    ]
    if results.missing:
        caption = "These runs have not finished. Every score below leaves them out."
        missing = Table("missing", "Missing runs", caption, pd.DataFrame(results.missing))
        sections.insert(0, Section("Missing", [missing]))

    items: list[Item] = [Table("runs", "", "", results.run_table())]
    files: dict[str, bytes] = {}
    for item in items + [item for section in sections for item in section.items]:
        if isinstance(item, Table):
            files |= {f"tables/{item.name}.{k}": v for k, v in table_files(item).items()}
        else:
            files |= {f"figures/{item.name}.{k}": v for k, v in figure_files(item).items()}
    environment = Environment(
        loader=PackageLoader("befund", "report"), autoescape=True, undefined=StrictUndefined
    )
    files["report.html"] = (
        environment.get_template("page.html")
        .render(title=plan.config.title, sections=sections, files=files, version=__version__)
        .encode()
    )
    _replace_report(plan, files, whole=not results.missing)
    return f"{plan.results / 'report.html'}: {len(results.runs)} of {len(plan.runs)} final runs"


def _replace_report(plan: Plan, files: dict[str, bytes], *, whole: bool) -> None:
    """Removes what the last report wrote and this one does not, but no file of the user's."""
    stamp = plan.report_stamp()
    listing = stamp.with_name("files.json")
    before: list[str] = read_json(listing) if listing.exists() else []
    write_json(listing, sorted({*before, *files}))
    stale: list[Path] = [path for path in stamp.parent.iterdir() if path != listing]
    for path in stale + [plan.results / name for name in before if name not in files]:
        path.unlink(missing_ok=True)
    for name, content in files.items():
        with atomic(plan.results / name) as scratch:
            scratch.write_bytes(content)
    write_json(listing, sorted(files))
    if whole:
        stamp.touch()
