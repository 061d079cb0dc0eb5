"""The steps of `befund job` that prepare corpora and checkpoints, on the login node."""

import logging
from typing import Any

from befund.corpus.formats import bigbio
from befund.corpus.parquet import read_sentences, write_sentences
from befund.corpus.read import read_and_tell
from befund.corpus.sentence import describe, summarise
from befund.files import read_text, write_json, write_text
from befund.study import checkpoints
from befund.study.datasets import make_parts
from befund.study.jobs import FORMAT, ConvertJob, DownloadJob, SplitJob

log = logging.getLogger(__name__)


def convert(job: ConvertJob) -> None:
    corpus = read_and_tell(job.path, job.options)
    write_sentences(job.sentences, corpus.sentences)
    bigbio.write(job.folder / "bigbio.parquet", corpus.documents())
    record = {"format": FORMAT, "read_as": corpus.format, "notes": dict(+corpus.notes)}
    write_json(job.output, record | summarise(corpus.sentences))
    log.info("%s: %s", job.path, describe(corpus.sentences))


def split(job: SplitJob) -> None:
    parts, description = make_parts(job, read_sentences(job.corpus.sentences))
    for part, sentences in parts.items():
        write_sentences(job.part(part), sentences)
        log.info("%s: %s", part, describe(sentences))
    write_json(job.output, description)


def download(job: DownloadJob) -> None:
    revision = job.revision
    if not job.local:
        wanted = read_text(job.pin).strip() if job.pin.exists() else revision
        _, revision = checkpoints.download(job.checkpoint, wanted, job.weights)
        write_text(job.pin, f"{revision}\n")

    from befund.training.checkpoint import load_tokenizer

    tokenizer: Any = load_tokenizer(job.weights)
    write_text(job.tokenizer, tokenizer.backend_tokenizer.to_str())
    origin = {
        "checkpoint": job.checkpoint,
        "revision": revision,
        "unknown_id": tokenizer.unk_token_id,
    }
    write_json(
        job.output, {"format": FORMAT} | origin | checkpoints.measure(job.weights / "config.json")
    )
