"""`befund job`: the steps that the rules call. Each loads only the libraries that it needs."""

import logging
import os
from argparse import Namespace

from befund.corpus.sentence import count_labels, describe, summarise
from befund.files import read_text, write_json, write_text
from befund.study import checkpoints
from befund.study.config import Config
from befund.study.jobs import (
    FORMAT,
    ConvertJob,
    DownloadJob,
    EncodeJob,
    SearchJob,
    SplitJob,
    TrainJob,
)
from befund.study.plan import Plan

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    step, description = arguments.step, arguments.description
    if step == "download":
        download(DownloadJob.model_validate_json(description))
        return
    os.environ["HF_HUB_OFFLINE"] = "1"
    if step == "convert":
        convert(ConvertJob.model_validate_json(description))
    elif step == "split":
        split(SplitJob.model_validate_json(description))
    elif step == "evaluate":
        from befund.study.runs import evaluate

        evaluate(TrainJob.model_validate_json(description))
    elif step == "report":
        from befund.report.build import build_report

        log.info("%s", build_report(Plan(Config.model_validate_json(description))))
    else:
        from befund.commands import learning

        if step == "encode":
            learning.encode(EncodeJob.model_validate_json(description))
        elif step == "search":
            learning.tune(SearchJob.model_validate_json(description))
        else:
            learning.train_final(TrainJob.model_validate_json(description))


def convert(job: ConvertJob) -> None:
    from befund.corpus.parquet import write_sentences
    from befund.corpus.read import read_corpus

    sentences = read_corpus(job.path, job.options)
    write_sentences(job.output, sentences)
    log.info("%s: %s", job.path, describe(sentences))


def split(job: SplitJob) -> None:
    from befund.corpus.parquet import read_sentences, write_sentences
    from befund.corpus.split import split_corpus

    how = job.split
    parts = split_corpus(read_sentences(job.corpus.output), how.shares, how.seed, how.files())
    sizes: dict[str, object] = {"format": FORMAT, "split": how.model_dump(exclude_none=True)}
    for part, sentences in parts.items():
        write_sentences(job.part(part), sentences)
        sizes[part] = summarise(sentences) | {"labels": count_labels(sentences)}
        log.info("%s: %s", part, describe(sentences))
    write_json(job.output, sizes)


def download(job: DownloadJob) -> None:
    revision = job.revision
    if not job.local:
        wanted = read_text(job.pin).strip() if job.pin.exists() else revision
        _, revision = checkpoints.download(job.checkpoint, wanted, job.weights)
        write_text(job.pin, f"{revision}\n")
    origin = {"format": FORMAT, "checkpoint": job.checkpoint, "revision": revision}
    write_json(job.output, origin | checkpoints.measure(job.weights))
