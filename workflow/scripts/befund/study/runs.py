"""A finished run on disk. `metrics.json` is written last, and marks it as finished."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from befund.corpus.parquet import read_sentences, read_spans, write_sentences
from befund.corpus.sentence import ALL_LABELS, Sentence, judged
from befund.files import write_json
from befund.scoring.compare import confirm_with_seqeval
from befund.scoring.strict import count
from befund.study.jobs import FORMAT, METRICS, EvaluateJob


def write_run(folder: Path, record: dict[str, Any], predictions: dict[str, list[Sentence]]) -> None:
    for part, sentences in predictions.items():
        write_sentences(folder / f"{part}.parquet", sentences)
    write_json(folder / METRICS, {"format": FORMAT, **record})


def read_joined(files: Iterable[Path], *, offsets: bool = False) -> list[Sentence]:
    return [sentence for file in files for sentence in read_sentences(file, offsets=offsets)]


def evaluate(job: EvaluateJob) -> None:
    """Score the stored predictions, and fail unless seqeval agrees."""
    scores: dict[str, object] = {"format": FORMAT}
    for part, files in job.run.gold.items():
        gold, predicted = read_joined(files), read_spans(job.run.predictions(part))
        micro = count(*judged(gold, predicted))[ALL_LABELS]
        scores[part] = micro.scores() | {
            "seqeval_f1": confirm_with_seqeval(gold, predicted, micro.f1)
        }
    write_json(job.output, scores)
