"""A methods paragraph, filled in from the records of what ran."""

from collections.abc import Iterator
from typing import Any

from befund.corpus.sentence import PARTS
from befund.report.items import Item, Table, Text, counted, joined, spoken
from befund.report.results import Results
from befund.scoring.uncertainty import RESAMPLES
from befund.study.jobs import AdaptJob, TrainJob
from befund.study.settings import BILSTM, CRF, FEATURE_EXTRACTION, FINE_TUNING

METHODS = {
    FINE_TUNING: "Fine-tuning trained all weights.",
    FEATURE_EXTRACTION: "Feature extraction trained the linear layer alone, on the vectors that "
    "the frozen encoder gave with its dropout off.",
    CRF: "The CRF (CRFsuite, L-BFGS) had as features each word's form, shape, affixes and letter "
    "4-grams, any part of speech, and the coarser of these for two words on either side.",
    BILSTM: "The BiLSTM-CRF read a learnt vector and a convolution over the letters of each word.",
}
TRANSFORMERS = (
    "On a transformer, a linear layer tagged each word's first subword in IOB2, and Viterbi "
    "decoding allowed only legal sequences; long sentences were read in overlapping windows."
)
CONTEXT = "Where a context is given, a document's sentences were joined up to that many subwords."
LOOP = (
    "Networks were trained by AdamW with a linear schedule and gradients clipped to norm 1, and "
    "tested at their best epoch on validation data."
)
VOTE = "An ensemble predicted the entities on which most of its seeds agreed."


def items(results: Results) -> Iterator[Item]:
    runs = [
        (c, job, results.record(job.result))
        for c, _, job in results.finished_runs(results.conditions)
    ]
    if not runs:
        return
    records = [record for _, _, record in runs]
    said = {
        f"We compared {joined(f'{c.model} ({source_of(job, r)})' for c, job, r in runs)}.": True
    }
    said |= {TRANSFORMERS: any(job.model for _, job, _ in runs)}
    said |= {METHODS[c.method]: True for c, _, _ in runs}
    said |= {
        CONTEXT: any("context" in record["settings"] for record in records),
        LOOP: any(c.method != CRF for c, _, _ in runs),
        VOTE: any(system.is_ensemble for arena in results.arenas for system in arena.systems),
        "The table below has the settings and seeds.": True,
    }
    training = " ".join(sentence for sentence, applies in said.items() if applies)
    units = joined((arena.unit for arena in results.arenas), "or")
    scoring = (
        "We report entity-level micro F1, which seqeval confirmed for every run. Intervals and "
        f"paired tests add the variance of {RESAMPLES:,} bootstrap resamples of the test {units} "
        "to that between seeds, and use Student's t with Satterthwaite's degrees of freedom. "
        "p-values are corrected by Holm's method."
    )
    versions = joined(
        f"{name} {' and '.join(sorted({r['versions'].get(name) for r in records} - {None}))}"
        for name in dict.fromkeys(name for record in records for name in record["versions"])
        if name != "training"
    )
    passes = [
        results.record(e.result) for e in results.plan.encodings.values() if e.result.exists()
    ]
    devices = joined(
        f"{r['device']['name']} ({r['device']['precision']})" for r in records + passes
    )
    machine = f"The {counted(len(results.finished), 'final run')} used {versions}, on {devices}."
    paragraphs = [
        _data(results),
        training,
        *_adaptations(results),
        _searches(results),
        f"{scoring} {machine}",
    ]
    yield Text(list(filter(None, paragraphs)), name="methods")

    rows: dict[object, dict[str, Any]] = {}
    for c, _, record in runs:
        names = {"train": results.trained_on(c), "model": c.model, "setup": results.setup(c)}
        settings = {spoken(name): value for name, value in record["settings"].items()}
        settings |= {spoken(n): "scheduled" for epoch in record.get("schedule", []) for n in epoch}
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


def source_of(job: TrainJob, record: dict[str, Any]) -> str:
    if job.model is None:
        vectors = "clusters of word vectors" if job.method == CRF else "fixed word vectors"
        return f"with {vectors}, hash {job.vectors.content}" if job.vectors else "not pretrained"
    adapted = "adapted from " * isinstance(job.model, AdaptJob)
    if job.model.download.local:  # Its path may hold a user's name.
        return f"{adapted}a local checkpoint, hash {job.model.download.revision}"
    return f"{adapted}{record['checkpoint']}, revision {record['revision'][:12]}"


def _adaptations(results: Results) -> Iterator[str]:
    for name, job in results.plan.sources.adapted.items():
        if job.result.exists() and job.text.output.exists():
            record, text = results.record(job.result), results.record(job.text.output)
            settings = joined(f"{spoken(n)} {value:g}" for n, value in record["settings"].items())
            before, *_, after = (100 * share for share in record["accuracy"])
            yield (
                f"{name} was further pretrained on {text['train']['tokens']:,} tokens (hash "
                f"{job.text.key}) with 15 % of the words masked whole, at {settings}. "
                f"{counted(text['left_out'], 'sentence')} that validation or test data also hold "
                f"had been left out. On text set aside, its accuracy on masked subwords went from "
                f"{before:.1f} to {after:.1f} %."
            )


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
    described = [
        f'For "{names["setup"]}", Optuna\'s TPE (version {search["optuna"]}) maximised '
        f"validation F1 in {counted(len(search['trials']), 'trial')} over {_ranges(search)}"
        f"{', stopping hopeless trials early' * search['pruning']}."
        for names, search in results.searches
    ]
    described += [
        f'For "{names["setup"]}", population-based training with '
        f"{search['members'][-1]['member']} members varied {_ranges(search)} after each epoch, "
        "and the final runs replayed the best member's schedule."
        for names, search in results.populations
    ]
    return " ".join(dict.fromkeys(described))


def _ranges(search: dict[str, Any]) -> str:
    return joined(
        f"{spoken(name)} {r['low']:g} to {r['high']:g}"
        + (" on a log scale" if r["log"] else f" in steps of {r['step']:g}" if "step" in r else "")
        for name, r in search["space"].items()
    )
