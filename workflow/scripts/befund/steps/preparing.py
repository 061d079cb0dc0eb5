"""The steps that prepare corpora, text and checkpoints, on the login node."""

import logging
import math
from typing import Any

from befund.corpus.copies import Copies
from befund.corpus.formats import bigbio
from befund.corpus.parquet import read_sentences, write_sentences
from befund.corpus.plain import sentences_of, text_files
from befund.corpus.read import read_and_tell
from befund.corpus.sentence import PARTS, Parts, Sentence, describe, summarise
from befund.errors import BefundError
from befund.files import read_text, write_json, write_text
from befund.study import checkpoints
from befund.study.datasets import make_parts
from befund.study.jobs import FORMAT, ConvertJob, DownloadJob, GatherJob, SplitJob
from befund.study.runs import read_joined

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


def gather(job: GatherJob) -> None:
    copies = Copies(read_joined(data.part(part) for data in job.held_out for part in PARTS[1:]))
    kept: list[Sentence] = []
    total = 0
    for name, file in text_files(job.path).items():
        document = sentences_of(name, read_text(file, job.encoding))
        total += len(document)
        found = zip(document, copies.within(document), strict=True)
        kept += [sentence._replace(offsets=None) for sentence, copy in found if not copy]
    log.info("left out %d of %d sentences as validation or test data", total - len(kept), total)
    if len(kept) < 2:
        raise BefundError(f"{job.path}: holds next to nothing beside validation and test data")
    parts = _set_aside(kept)
    for part, sentences in parts.items():
        write_sentences(job.part(part), sentences)
    sizes = {part: summarise(sentences) for part, sentences in parts.items()}
    write_json(job.output, {"format": FORMAT, "left_out": total - len(kept), **sizes})


def _set_aside(sentences: list[Sentence]) -> Parts:
    """A fiftieth at the most, in stretches of neighbours, shows what pre-training achieves."""
    stretch = min(10, math.ceil(len(sentences) / 50))
    period = max(50 * stretch, len(sentences) // 200)
    return {
        "train": [s for i, s in enumerate(sentences) if i % period >= stretch],
        "validation": [s for i, s in enumerate(sentences) if i % period < stretch],
    }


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
