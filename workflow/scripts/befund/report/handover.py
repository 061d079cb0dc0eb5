"""A study's best model as a folder of its own, with a model card."""

import shutil
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from befund import __version__
from befund.corpus.sentence import ALL_LABELS
from befund.errors import BefundError, suggest
from befund.files import atomic, read_json
from befund.report.arena import Arena, Run, System, choose
from befund.report.items import joined, spoken
from befund.report.render import escape_markup
from befund.report.results import Results
from befund.report.sections.methods import source_of
from befund.study.jobs import MODEL, TrainJob


class Choice(NamedTuple):
    arena: Arena
    system: System
    run: Run
    job: TrainJob
    passed_over: System | None  # Better on validation data, and without weights to hand over.


def choose_model(results: Results, corpus: str | None, model: str | None) -> Choice:
    """The best system by mean validation F1, and its best seed, among those with weights."""
    arenas = {a.name: a for a in results.arenas if any(_kept(system) for system in a.systems)}
    if not arenas:
        raise BefundError(
            "no finished run has kept a transformer's weights; see `befund status`, "
            "and `keep_weights` in the config"
        )
    arena = arenas[_one("--corpus", corpus, list(arenas))]
    rivals = [system for system in arena.systems if system.seen and model in (None, system.model)]
    if model:
        _one("--model", model, [system.model for system in arena.systems if _kept(system)])
    system = choose(filter(_kept, rivals))
    run, job = max(_kept(system), key=lambda kept: kept[0].validation_f1)
    return Choice(arena, system, run, job, None if choose(rivals) is system else choose(rivals))


def _one(option: str, wanted: str | None, known: list[str]) -> str:
    if wanted is None and len(known) > 1:
        raise BefundError(f"this study has several corpora; add {option} and {suggest('', known)}")
    if wanted is not None and wanted not in known:
        raise BefundError(f"{option}: no kept model goes with '{wanted}'; {suggest(wanted, known)}")
    return wanted or known[0]


def _kept(system: System) -> list[tuple[Run, TrainJob]]:
    """Under cross-validation, the first fold's."""
    jobs = system.condition.folds[0].runs
    runs = [] if system.is_ensemble or not system.seen else system.runs
    pairs = ((run, jobs[int(run.seed)]) for run in runs)
    return [(run, job) for run, job in pairs if (job.folder / MODEL / "config.json").exists()]


def hand_over(results: Results, choice: Choice, out: Path) -> None:
    job, record = choice.job, choice.run.records[0]
    test = record[choice.arena.datasets[0].test_name]
    pages = Environment(loader=PackageLoader("befund", "report"), undefined=StrictUndefined)
    pages.filters["text"] = escape_markup
    card = pages.get_template("card.md").render(
        choice=choice,
        title=results.plan.config.title,
        version=__version__,
        source=source_of(job, record),
        train=results.trained_on(choice.system.condition),
        record=record,
        settings=joined(f"{spoken(name)} {value:g}" for name, value in record["settings"].items()),
        scores=test["labels"] | {ALL_LABELS: test},
        context=read_json(job.folder / MODEL / "config.json").get("befund_context"),
    )
    with atomic(out, private=True, folder=True) as scratch:
        shutil.copytree(job.folder / MODEL, scratch, dirs_exist_ok=True)
        (scratch / "README.md").write_text(card + "\n", encoding="utf-8")
