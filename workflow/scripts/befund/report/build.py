"""Writes the report: the page, `tables/`, `figures/` and the restricted error browser."""

import shutil
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from befund import __version__
from befund.files import atomic, read_json, write_json
from befund.report.browser import KINDS, errors_in
from befund.report.items import Figure, Item, Table
from befund.report.render import escape_markup, figure_files, table_files
from befund.report.results import Results
from befund.report.sections import (
    across,
    answer,
    best,
    data,
    generalisation,
    labels,
    methods,
    models,
    populations,
    ranking,
    searches,
    training,
)
from befund.study.locks import holding
from befund.study.plan import Plan

SECTIONS = {
    "Answer": answer.items,
    "Across corpora": across.items,
    "Ranking": ranking.items,
    "Models": models.items,
    "Labels": labels.items,
    "Best models": best.items,
    "Generalisation": generalisation.items,
    "Training": training.items,
    "Searches": searches.items,
    "Populations": populations.items,
    "Data": data.items,
    "Methods": methods.items,
}
RESTRICTED = "restricted/errors.html"

Sections = dict[str, list[Item]]


def build_report(plan: Plan) -> str:
    """Returns a line for the user."""
    results = Results(plan)
    results.require_some()
    sections = {
        title: found
        for title, items in SECTIONS.items()
        if (found := [i for i in items(results) if not (isinstance(i, Table) and i.frame.empty)])
    }
    files: dict[str, bytes] = {}
    for item in [
        Table("runs", "", "", results.run_table()),
        *(i for s in sections.values() for i in s),
    ]:
        if isinstance(item, Table):
            files |= {f"tables/{item.name}.{k}": v for k, v in table_files(item).items()}
        elif isinstance(item, Figure):
            files |= {f"figures/{item.name}.{k}": v for k, v in figure_files(item).items()}
        elif item.name:
            files[f"{item.name}.txt"] = "\n\n".join(item.paragraphs).encode() + b"\n"

    pages = Environment(
        loader=PackageLoader("befund", "report"), autoescape=True, undefined=StrictUndefined
    )
    pages.globals |= {"title": plan.config.title, "version": __version__}
    files["report.html"] = (
        pages.get_template("page.html").render(sections=sections, files=files).encode()
    )
    if results.arenas:
        errors = {"arenas": list(map(errors_in, results.arenas)), "kinds": list(KINDS.values())}
        files[RESTRICTED] = pages.get_template("errors.html").render(data=errors).encode()
    with holding(plan.report_stamp.parent):
        _replace_report(plan, files)
        if len(results.finished) == len(plan.runs):
            _stamp(plan.report_stamp, sections, files)
    return f"{plan.results / 'report.html'}: {len(results.finished)} of {len(plan.runs)} final runs"


def _replace_report(plan: Plan, files: dict[str, bytes]) -> None:
    """Removes what the last report wrote and this one does not, but no file of the user's."""
    listing = plan.report_stamp.with_name("files.json")
    before: list[str] = read_json(listing) if listing.exists() else []
    write_json(listing, sorted({*before, *files}))
    for stamp in filter(Path.is_dir, list(listing.parent.iterdir())):
        shutil.rmtree(stamp)
    for name in before:  # All first, so that a report that is cut short mixes nothing.
        (plan.results / name).unlink(missing_ok=True)
    for name, content in files.items():
        with atomic(plan.results / name, private=name == RESTRICTED) as scratch:
            scratch.write_bytes(content)
    write_json(listing, sorted(files))


def _stamp(stamp: Path, sections: Sections, files: dict[str, bytes]) -> None:
    """It holds what `snakemake --report` shows: a folder for each category, and the captions."""
    captions = {}
    with atomic(stamp, folder=True) as scratch:
        for number, (title, items) in enumerate(sections.items(), 1):
            for item in (item for item in items if isinstance(item, Table | Figure)):
                name = (
                    f"tables/{item.name}.csv"
                    if isinstance(item, Table)
                    else f"figures/{item.name}.svg"
                )
                file = scratch / f"{number:02} {title}" / Path(name).name
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(files[name])
                captions[file.name] = escape_markup(f"{item.title}. {item.caption}")
        write_json(scratch / "captions.json", captions)
