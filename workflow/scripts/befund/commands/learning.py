"""The steps of `befund job` that need torch."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache
from time import perf_counter
from typing import TYPE_CHECKING, Any

from safetensors.torch import load_file, save_file

from befund.corpus.parquet import read_sentences
from befund.corpus.sentence import PARTS
from befund.files import atomic, read_json, write_json
from befund.study.jobs import (
    FORMAT,
    METRICS,
    MODEL,
    PREDICTED_PARTS,
    EncodeJob,
    LearningJob,
    SearchJob,
    TrainJob,
)
from befund.study.naming import digest
from befund.study.runs import write_run
from befund.study.settings import TRAINING_VERSION, Settings
from befund.training.device import CPU_FP32, Hardware, choose_hardware
from befund.training.frozen import FrozenTagger
from befund.training.loop import Epoch, train
from befund.training.run import final_run
from befund.training.tagger import Parts, Tagger

if TYPE_CHECKING:
    from befund.training.transformer import TransformerTagger

log = logging.getLogger(__name__)


def encode(job: EncodeJob) -> None:
    hardware = choose_hardware(job.device)
    start = perf_counter()
    features = _transformer(job, _parts(job, PARTS), hardware).features()
    record = {"format": FORMAT, "seconds": perf_counter() - start, "device": hardware.describe()}
    write_json(job.folder / "features.json", record)
    with atomic(job.output, private=True) as scratch:
        save_file(features, scratch)
        scratch.chmod(0o600)  # safetensors puts a file of its own in the place of ours.


def tune(job: SearchJob) -> None:
    from befund.search.tpe import search

    @cache  # Loads and tokenises once, and not at all where the journal has every trial.
    def prepared() -> tuple[Tagger, Any]:
        tagger = _tagger(job, PARTS[:2])  # A search never sees the test part.
        return tagger, tagger.snapshot()

    def objective(settings: Settings) -> Iterator[Epoch]:
        tagger, pretrained = prepared()
        tagger.restore(pretrained)
        return train(tagger, settings, job.seed)

    result = search(job, objective)
    log.info("best: trial %d, validation F1 %.1f", result["trial"], 100 * result["validation_f1"])
    space = job.space.model_dump(exclude_none=True)
    write_json(job.output, {"format": FORMAT, **result, "space": space})


def train_final(job: TrainJob) -> None:
    settings = Settings(**read_json(job.best)["settings"]) if job.best else job.defaults
    source = read_json(job.model.output)
    origin = {
        "method": job.method,
        "checkpoint": source["checkpoint"],
        "revision": source["revision"],
        "data": job.data.folder.name,
    }
    identity = digest(TRAINING_VERSION, origin, asdict(settings), job.seed)
    if _copy_twin(job, identity):
        return
    tagger = _tagger(job, PARTS)
    outcome = final_run(tagger, settings, job.seed)
    if job.keep_weights and outcome.has_model:
        encoder: Any = _transformer(job, tagger.parts, CPU_FP32) if job.frozen else tagger
        encoder.save(job.folder / MODEL, tagger.head)
    write_run(job.folder, origin | outcome.record | {"identity": identity}, outcome.predictions)


def _copy_twin(job: TrainJob, identity: str) -> bool:
    """A search may end on settings that were trained before, such as the defaults."""
    stem = job.folder.name.rpartition("-")[0]
    for metrics in sorted(job.folder.parent.glob(f"{stem}-*/{METRICS}")):
        twin, record = metrics.parent, read_json(metrics)
        if record["identity"] != identity or (job.keep_weights and not (twin / MODEL).is_dir()):
            continue
        if job.keep_weights:
            with atomic(job.folder / MODEL, private=True, folder=True) as scratch:
                shutil.copytree(twin / MODEL, scratch, dirs_exist_ok=True)
        predictions = {
            part: read_sentences(twin / job.predictions(part).name) for part in PREDICTED_PARTS
        }
        write_run(job.folder, record | {"copy_of": twin.name}, predictions)
        log.info("%s has the same settings and seed: copied, not trained", twin.name)
        return True
    return False


def _parts(job: EncodeJob | LearningJob, names: Sequence[str]) -> Parts:
    return {part: read_sentences(job.data.part(part)) for part in names}


def _tagger(job: LearningJob, names: Sequence[str]) -> Tagger:
    if job.features:
        return FrozenTagger(load_file(job.features), _parts(job, names))
    hardware = choose_hardware(job.device)
    return _transformer(job, _parts(job, names), hardware)


def _transformer(job: EncodeJob | LearningJob, parts: Parts, on: Hardware) -> "TransformerTagger":
    from befund.training.transformer import TransformerTagger  # Frozen runs save these seconds.

    return TransformerTagger(job.model.weights, parts, on)
