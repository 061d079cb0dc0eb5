"""The steps that need torch."""

import logging
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

from safetensors.torch import save_file

from befund.corpus.parquet import read_sentences
from befund.corpus.sentence import PARTS
from befund.errors import BefundError
from befund.files import atomic, write_json
from befund.steps.taggers import tagger_for, transformer
from befund.study.cluster import requeue
from befund.study.jobs import (
    FORMAT,
    METRICS,
    MODEL,
    AdaptJob,
    EncodeJob,
    LearningJob,
    SearchJob,
    TrainJob,
)
from befund.study.naming import digest
from befund.study.records import read_record
from befund.study.runs import read_joined, write_run
from befund.study.settings import TRAINING_VERSION, CrfSettings, Schedule, Settings
from befund.training import loop
from befund.training.crf import Crf
from befund.training.curve import Diverged, Epoch
from befund.training.device import CPU_FP32, choose_hardware
from befund.training.run import epochs, final_run
from befund.training.saves import Paused, Saves
from befund.training.tagger import Tagger

log = logging.getLogger(__name__)


def adapt(job: AdaptJob) -> None:
    from befund.training.masking import Masker

    hardware = choose_hardware(job.device)
    parts = {part: read_joined([job.text.part(part)]) for part in PARTS[:2]}
    masker = Masker(job.download.weights, parts, hardware, job.settings.context)
    accuracy = [masker.validate()]
    with _resumable(job) as saves:
        try:
            for epoch in loop.train(masker, job.settings, job.seed, saves):
                accuracy.append(epoch.validation_f1)
                before, now = 100 * accuracy[0], 100 * accuracy[-1]
                log.info("epoch %d: masked accuracy %.1f, from %.1f", epoch.epoch, now, before)
        except Diverged as error:
            raise BefundError(f"{error}; lower `adapt.settings.learning_rate`") from None
        masker.save(job.weights)
        record = {"format": FORMAT, "accuracy": accuracy, "seconds": epoch.seconds}
        used = job.settings.fitted(len(parts["train"])).in_use()
        write_json(job.result, record | {"settings": used, "device": hardware.describe()})


def encode(job: EncodeJob) -> None:
    hardware = choose_hardware(job.device)
    parts = {part: found for part in PARTS if (found := read_joined([job.data.part(part)]))}
    encoder = transformer(job.model, parts, hardware, labels=["unused"])
    start = perf_counter()
    with atomic(job.features, private=True) as scratch:
        save_file(encoder.features(), scratch)
    seconds = perf_counter() - start
    write_json(job.result, {"format": FORMAT, "seconds": seconds, "device": hardware.describe()})


def search(job: SearchJob) -> None:
    from befund.search import population, tpe

    @cache  # Loads and tokenises once, and not at all where the journal has every trial.
    def prepared() -> tuple[Tagger | Crf, Any]:
        tagger = tagger_for(job)  # A search has no test parts.
        return tagger, isinstance(tagger, Tagger) and tagger.snapshot()

    def objective(settings: Settings | CrfSettings, schedule: Schedule = ()) -> Iterator[Epoch]:
        tagger, pretrained = prepared()
        if isinstance(tagger, Tagger):
            tagger.restore(pretrained)
        return epochs(tagger, settings, job.seed, saves, schedule=schedule)

    def advance(schedule: Schedule, origin: Path | None, target: Path) -> list[Epoch]:
        saves.origin, saves.path = origin, target
        curve = list(islice(objective(job.defaults, schedule), len(schedule)))
        saves.write()
        return curve

    sentences = sum(read_record(data.output)["train"]["sentences"] for data in job.data)
    with _resumable(job) as saves:
        if job.population:
            assert isinstance(job.defaults, Settings)
            result = population.evolve(job, job.defaults.fitted(sentences), advance)
        else:
            result = tpe.search(job, objective, sentences)
    log.info("best validation F1: %.1f", 100 * result["validation_f1"])
    write_search(job, result)


def write_search(job: SearchJob, result: dict[str, Any]) -> None:
    how = job.model_dump(include={"space", "pruning"}, exclude_none=True)
    write_json(job.result, {"format": FORMAT, **result, **how, "optuna": version("optuna")})


def train(job: TrainJob) -> None:
    best = read_record(job.search.result) if job.search else {}
    settings, schedule = job.defaults.changed(best.get("settings", {})), best.get("schedule", [])
    origin = {"method": job.method, **_source(job), "data": [data.key for data in job.data]}
    identity = digest(TRAINING_VERSION, origin, settings.in_use(), job.seed, *schedule)
    if _copy_twin(job, identity):
        return
    with _resumable(job) as saves:
        tagger = tagger_for(job)
        outcome = final_run(tagger, settings, job.seed, saves, schedule)
        if job.keep_weights and outcome.has_model:
            _keep(job, tagger)
        write_run(job.folder, origin | outcome.record | {"identity": identity}, outcome.predictions)


def _source(job: LearningJob) -> dict[str, Any]:
    if job.model is None:
        return {"vectors": job.vectors and job.vectors.content}
    pinned = read_record(job.model.download.output)
    adapted = {"adapted": job.model.key} if isinstance(job.model, AdaptJob) else {}
    return {"checkpoint": pinned["checkpoint"], "revision": pinned["revision"], **adapted}


def _keep(job: TrainJob, tagger: Any) -> None:
    if job.model and job.frozen:
        transformer(job.model, tagger.parts, CPU_FP32).save(job.folder / MODEL, tagger.head)
    else:
        tagger.save(job.folder / MODEL)


@contextmanager
def _resumable(job: LearningJob | AdaptJob) -> Iterator[Saves]:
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
