"""The steps of `befund job` that need torch."""

import logging
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from time import perf_counter
from typing import TYPE_CHECKING, Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from befund.corpus.parquet import read_sentences
from befund.corpus.sentence import PARTS
from befund.files import atomic, write_json
from befund.study.cluster import requeue
from befund.study.jobs import (
    FORMAT,
    METRICS,
    MODEL,
    EncodeJob,
    LearningJob,
    SearchJob,
    SplitJob,
    TrainJob,
)
from befund.study.naming import digest
from befund.study.records import read_record
from befund.study.runs import read_joined, write_run
from befund.study.settings import TRAINING_VERSION, Settings
from befund.training import loop
from befund.training.device import CPU_FP32, Hardware, choose_hardware
from befund.training.frozen import FrozenTagger
from befund.training.run import final_run
from befund.training.saves import Epoch, Paused, Saves
from befund.training.tagger import Parts, Tagger

if TYPE_CHECKING:
    from befund.training.transformer import TransformerTagger

log = logging.getLogger(__name__)


def encode(job: EncodeJob) -> None:
    hardware = choose_hardware(job.device)
    parts = {part: found for part in PARTS if (found := read_joined([job.data.part(part)]))}
    encoder = _transformer(job, parts, hardware, labels=["unused"])
    start = perf_counter()
    with atomic(job.features, private=True) as scratch:
        save_file(encoder.features(), scratch)
    seconds = perf_counter() - start
    write_json(job.result, {"format": FORMAT, "seconds": seconds, "device": hardware.describe()})


def search(job: SearchJob) -> None:
    from befund.search import tpe

    @cache  # Loads and tokenises once, and not at all where the journal has every trial.
    def prepared() -> tuple[Tagger, Any]:
        tagger = _tagger(job)  # A search has no test parts.
        return tagger, tagger.snapshot()

    def objective(settings: Settings) -> Iterator[Epoch]:
        tagger, pretrained = prepared()
        tagger.restore(pretrained)
        return loop.train(tagger, settings, job.seed, saves)

    with _resumable(job) as saves:
        result = tpe.search(job, objective)
    log.info("best: trial %d, validation F1 %.1f", result["trial"], 100 * result["validation_f1"])
    write_search(job, result)


def write_search(job: SearchJob, result: dict[str, Any]) -> None:
    how = job.model_dump(include={"space", "pruning"}, exclude_none=True)
    write_json(job.result, {"format": FORMAT, **result, **how, "optuna": version("optuna")})


def train(job: TrainJob) -> None:
    settings = (
        Settings(**read_record(job.search.result)["settings"]) if job.search else job.defaults
    )
    source = read_record(job.model.output)
    origin = {
        "method": job.method,
        "checkpoint": source["checkpoint"],
        "revision": source["revision"],
        "data": [data.key for data in job.data],
    }
    identity = digest(TRAINING_VERSION, origin, asdict(settings), job.seed)
    if _copy_twin(job, identity):
        return
    with _resumable(job) as saves:
        tagger = _tagger(job)
        outcome = final_run(tagger, settings, job.seed, saves)
        if job.keep_weights and outcome.has_model:
            encoder: Any = _transformer(job, tagger.parts, CPU_FP32) if job.frozen else tagger
            encoder.save(job.folder / MODEL, tagger.head)
        write_run(job.folder, origin | outcome.record | {"identity": identity}, outcome.predictions)


@contextmanager
def _resumable(job: LearningJob) -> Iterator[Saves]:
    """The profile has Slurm send SIGURG ahead of the time limit."""
    saves = Saves(job.folder / "checkpoint.safetensors", job.checkpoint_minutes)
    signal.signal(signal.SIGURG, lambda *_: setattr(saves, "pause", True))
    try:
        yield saves
    except Paused:
        requeue()
    saves.remove()


def _copy_twin(job: TrainJob, identity: str) -> bool:
    """A search may end on settings that were trained before, such as the defaults."""
    stem = job.key.rpartition("-")[0]
    for metrics in sorted(job.folder.parent.glob(f"{stem}-*/{METRICS}")):
        twin, record = metrics.parent, read_record(metrics)
        if record["identity"] != identity or not job.gold.keys() <= record.keys():
            continue
        if job.keep_weights and (twin / MODEL).is_dir():
            with atomic(job.folder / MODEL, private=True, folder=True) as scratch:
                shutil.copytree(twin / MODEL, scratch, dirs_exist_ok=True)
        elif job.keep_weights:
            continue
        predictions = {part: read_sentences(twin / job.predictions(part).name) for part in job.gold}
        write_run(job.folder, record | {"copy_of": twin.name}, predictions)
        log.info("%s has the same settings and seed: copied, not trained", twin.name)
        return True
    return False


def _tagger(job: LearningJob) -> Tagger:
    hardware = None if job.frozen else choose_hardware(job.device)
    sources: dict[str, tuple[str, list[SplitJob]]] = {part: (part, job.data) for part in PARTS[:2]}
    sources |= {test.test_name: ("test", [test]) for test in job.tests}
    parts = {
        name: read_joined((data.part(part) for data in corpora), offsets=part != "train")
        for name, (part, corpora) in sources.items()
    }
    if hardware:
        return _transformer(job, parts, hardware)

    def stored(data: SplitJob, part: str) -> Any:
        with safe_open(job.encodings[data.key].features, "pt") as file:
            return file.get_tensor(part)

    features = {
        name: torch.cat([stored(data, part) for data in corpora])
        for name, (part, corpora) in sources.items()
    }
    return FrozenTagger(features, parts)


def _transformer(
    job: EncodeJob | LearningJob, parts: Parts, on: Hardware, labels: list[str] | None = None
) -> "TransformerTagger":
    from befund.training.transformer import TransformerTagger  # Frozen runs save these seconds.

    return TransformerTagger(job.model.weights, parts, on, labels)
