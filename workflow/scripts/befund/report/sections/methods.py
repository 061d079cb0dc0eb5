"""A methods paragraph, filled in from the records of what ran."""

from collections.abc import Iterator
from typing import Any

from befund.corpus.sentence import PARTS
from befund.report.items import Item, Table, Text, counted, joined, spoken
from befund.report.results import Results
from befund.scoring.uncertainty import RESAMPLES
from befund.study.settings import FEATURE_EXTRACTION, FINE_TUNING

METHODS = {
    FINE_TUNING: "Fine-tuning trained all weights.",
    FEATURE_EXTRACTION: "Feature extraction trained the linear layer alone, on the vectors that "
    "the frozen encoder gave with its dropout off.",
}


def items(results: Results) -> Iterator[Item]:
    runs = [
        (c, job, results.record(job.result))
        for c, _, job in results.finished_runs(results.conditions)
    ]
    if not runs:
        return
    records = [record for _, _, record in runs]
    models = joined(
        f"{c.model} ({_checkpoint(job.model.local, record, job.model.revision)})"
        for c, job, record in runs
    )
    training = (
        f"We compared {models}. A linear layer tagged each word's first subword in IOB2, and "
        "Viterbi decoding allowed only legal sequences; long sentences were read in overlapping "
        f"windows. {' '.join(dict.fromkeys(METHODS[c.method] for c, _, _ in runs))} "
        "We used AdamW with a linear schedule and gradients clipped to norm 1, and tested each "
        "run at its best epoch on validation data. The table below has the settings and seeds."
    )
    units = joined((arena.unit for arena in results.arenas), "or")
    scoring = (
        "We report entity-level micro F1, which seqeval confirmed for every run. Intervals and "
        f"paired tests add the variance of {RESAMPLES:,} bootstrap resamples of the test {units} "
        "to that between seeds, and use Student's t with Satterthwaite's degrees of freedom. "
        "p-values are corrected by Holm's method."
    )
    versions = joined(
        f"{name} {' and '.join(sorted({r['versions'][name] for r in records}))}"
        for name in records[0]["versions"]
        if name != "training"
    )
    passes = [
        results.record(e.result) for e in results.plan.encodings.values() if e.result.exists()
    ]
    devices = joined(
        f"{r['device']['name']} ({r['device']['precision']})" for r in records + passes
    )
    machine = f"The {counted(len(results.finished), 'final run')} used {versions}, on {devices}."
    paragraphs = [_data(results), training, _searches(results), f"{scoring} {machine}"]
    yield Text(list(filter(None, paragraphs)), name="methods")

    rows: dict[object, dict[str, Any]] = {}
    for c, _, record in runs:
        names = {"train": results.trained_on(c), "model": c.model, "setup": results.setup(c)}
        settings = {spoken(name): value for name, value in record["settings"].items()}
        row = rows.setdefault(
            (c, *settings.values()), names | settings | {"seeds": "", "best epochs": ""}
        )
        for column, value in (("seeds", record["seed"]), ("best epochs", record["best_epoch"])):
            row[column] += f"{' / ' * bool(row[column])}{'none' if value is None else value}"
    yield Table(
        "settings",
        "Settings of the final runs",
        "Warm-up is a share of all steps.",
        list(rows.values()),
    )


def _checkpoint(local: bool, record: dict[str, Any], files: str) -> str:
    if local:  # Its path may hold a user's name.
        return f"a local checkpoint, hash {files}"
    return f"{record['checkpoint']}, revision {record['revision'][:12]}"


def _data(results: Results) -> str:
    sentences = []
    for view in results.views.values():
        data = view.datasets[0]
        record = results.record(data.output)
        sizes = joined(f"{record[p]['sentences']:,} {p}" for p in PARTS if record[p]["sentences"])
        sentences.append(
            f"The corpus {view.name} (hash {data.corpus.key}) was {record['how']}, giving {sizes} "
            f"sentences{' in the first fold' * bool(data.fold)} (hash {data.key})."
        )
    return " ".join(sentences)


def _searches(results: Results) -> str:
    described = []
    for names, search in results.searches:
        ranges = joined(
            f"{spoken(name)} {r['low']:g} to {r['high']:g}"
            + (
                " on a log scale"
                if r["log"]
                else f" in steps of {r['step']:g}"
                if "step" in r
                else ""
            )
            for name, r in search["space"].items()
        )
        pruning = ", stopping hopeless trials early" * search["pruning"]
        described.append(
            f'For "{names["setup"]}", Optuna\'s TPE (version {search["optuna"]}) maximised '
            f"validation F1 in {counted(len(search['trials']), 'trial')} over {ranges}{pruning}."
        )
    return " ".join(dict.fromkeys(described))
