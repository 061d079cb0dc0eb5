"""A finished run on disk. `metrics.json` is written last, and marks it as finished."""

from pathlib import Path
from typing import Any

from befund.corpus.parquet import read_sentences, read_spans, write_sentences
from befund.corpus.sentence import ALL_LABELS, Sentence
from befund.files import write_json
from befund.scoring.compare import confirm_with_seqeval
from befund.scoring.strict import count
from befund.study.jobs import FORMAT, METRICS, PREDICTED_PARTS, TrainJob


def write_run(folder: Path, record: dict[str, Any], predictions: dict[str, list[Sentence]]) -> None:
    for part, sentences in predictions.items():
        write_sentences(folder / f"{part}.parquet", sentences)
    write_json(folder / METRICS, {"format": FORMAT, **record})


def evaluate(job: TrainJob) -> None:
    """Score the stored predictions, and fail unless seqeval agrees."""
    scores: dict[str, object] = {"format": FORMAT}
    for part in PREDICTED_PARTS:
        gold, predicted = job.data.part(part), job.predictions(part)
        micro = count(read_spans(gold), read_spans(predicted))[ALL_LABELS]
        theirs = confirm_with_seqeval(read_sentences(gold), read_sentences(predicted), micro.f1)
        scores[part] = micro.scores() | {"seqeval_f1": theirs}
    write_json(job.scores, scores)
