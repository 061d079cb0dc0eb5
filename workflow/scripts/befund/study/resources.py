"""Memory, time and disk of a job, from the sizes of its model and its corpora.

What Slurm is asked for is generous: an ended job returns what it did not use.
The speeds are assumptions. That of the GPU has not been measured.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from befund.corpus.sentence import PARTS
from befund.study.config import Range
from befund.study.jobs import AdaptJob, EncodeJob, Job, LearningJob, SearchJob, TrainJob
from befund.study.records import read_record
from befund.study.settings import BILSTM, CRF, FINE_TUNING, Kind, Settings

SUBWORDS_PER_TOKEN = 2.5  # Medical German, with the two markers around each sentence.
BASE_MB = 3000  # Python, torch and the CUDA libraries.
BASE_MINUTES = 10
MAX_MINUTES = 24 * 60  # A common limit of partitions. A job that reaches it is queued again.
MARGIN = 10  # Between the expected time and the one that is asked for.
GPU_FLOPS, CPU_FLOPS = 2e13, 1.5e11
GPU_SECONDS_PER_LAYER = 0.003  # Launching a step's kernels, whatever the batch holds.
HEAD_SECONDS_PER_STEP = 0.001
BILSTM_SECONDS_PER_TOKEN = 3e-4  # In one epoch.
CRF_SECONDS_PER_TOKEN = 1e-6  # In one iteration, for each label.
BASELINE_BYTES_PER_TOKEN = 3000

HeavyJob = AdaptJob | EncodeJob | SearchJob | TrainJob


@dataclass(frozen=True)
class Needs:
    job: HeavyJob
    read: Callable[[Path], dict[str, Any]] = read_record  # The record of a split or a checkpoint.

    @property
    def on_gpu(self) -> bool:
        return self.job.device != "cpu" and self._kind in (FINE_TUNING, None)

    def memory_mb(self) -> int:
        model, tokens = self._model, self._count("tokens")
        # Loaded weights, and a copy of the best epoch or of the starting point.
        needed: float = 8 * model["parameters"] + 1000 * tokens
        if self._kind in (CRF, BILSTM):
            needed += BASELINE_BYTES_PER_TOKEN * tokens
        elif self._kind != FINE_TUNING:
            needed += 8 * tokens * model["width"]
        else:  # AdamW's moments, in use or while they are saved; on a CPU all else too.
            needed += 12 * self._trained
            sentences = self._range("batch_size").high
            subwords = sentences * SUBWORDS_PER_TOKEN * tokens / self._count("sentences")
            needed += 0 if self.on_gpu else 200 * subwords * model["width"] * model["layers"]
        return BASE_MB + 500 * math.ceil(needed / 500e6)

    def minutes(self) -> int:
        return min(MAX_MINUTES, BASE_MINUTES + math.ceil(MARGIN * self.seconds() / 60))

    def seconds(self) -> float:
        """Expected, with searched settings in the middle of their ranges and no pruning."""
        forward = 2 * self._weights * SUBWORDS_PER_TOKEN / (GPU_FLOPS if self.on_gpu else CPU_FLOPS)
        if self._kind is None:
            return forward * self._count("tokens")
        trials = self.job.trials if isinstance(self.job, SearchJob) else 1
        tokens, sentences = (self._count(what, ["train"]) for what in ("tokens", "sentences"))
        if self._kind == CRF:
            labels = sum(len(self.read(data.output)["train"]["labels"]) for data in self._data())
            return trials * self._middle("iterations") * tokens * labels * CRF_SECONDS_PER_TOKEN
        middle = {name: self._middle(name) for name in ("epochs", "batch_size", "min_steps")}
        epochs = trials * Settings(0, 0).changed(middle).fitted(sentences).epochs
        steps = sentences / middle["batch_size"]
        if self._kind == BILSTM:
            return epochs * tokens * BILSTM_SECONDS_PER_TOKEN
        if self._kind != FINE_TUNING:
            return epochs * steps * HEAD_SECONDS_PER_STEP
        passes = 3 * tokens + self._count("tokens", ["validation"])
        return epochs * (forward * passes + steps * self._model["layers"] * GPU_SECONDS_PER_LAYER)

    def stored_bytes(self) -> int:
        job = self.job
        if isinstance(job, EncodeJob):
            return 4 * self._count("tokens") * self._model["width"]
        keeps = isinstance(job, AdaptJob) or (isinstance(job, TrainJob) and job.keep_weights)
        return 4 * self._model["parameters"] * keeps + 10 * self._count("tokens", PARTS[1:])

    def checkpoint_bytes(self) -> int:
        """Weights, their two moments and the best epoch; twice while a file replaces the last."""
        if self._kind != FINE_TUNING:
            return 0
        members = self.job.trials if isinstance(self.job, SearchJob) and self.job.population else 0
        return (32 + 12 * members) * self._trained

    @property
    def _kind(self) -> Kind | None:
        """Pre-training costs what fine-tuning does. An encoder's pass trains nothing."""
        if isinstance(self.job, LearningJob):
            return self.job.method
        return FINE_TUNING if isinstance(self.job, AdaptJob) else None

    @property
    def _model(self) -> dict[str, int]:
        model = self.job if isinstance(self.job, AdaptJob) else self.job.model
        none = dict.fromkeys(["parameters", "layers", "width"], 0)
        return self.read(model.download.output) if model else none

    @property
    def _weights(self) -> int:
        """Those outside the embeddings."""
        return 12 * self._model["layers"] * self._model["width"] ** 2

    @property
    def _trained(self) -> int:
        return self._model["parameters"] if isinstance(self.job, AdaptJob) else self._weights

    def _data(self, part: str = "train") -> Sequence[Job]:
        if isinstance(self.job, AdaptJob):
            return [] if part == "test" else [self.job.text]
        if isinstance(self.job, EncodeJob):
            return [self.job.data]
        return self.job.tests if part == "test" else self.job.data

    def _count(self, what: str, parts: Iterable[str] = PARTS) -> int:
        return sum(self.read(job.output)[part][what] for part in parts for job in self._data(part))

    def _middle(self, setting: str) -> int:
        bounds = self._range(setting)
        return round((bounds.low + bounds.high) / 2)

    def _range(self, setting: str) -> Range:
        job = self.job
        assert not isinstance(job, EncodeJob)
        settings = job.settings if isinstance(job, AdaptJob) else job.defaults
        search = job.search if isinstance(job, TrainJob) else job
        if isinstance(search, SearchJob):
            ranges = search.space.ranges()
            if search is not job and search.result.exists():
                settings = settings.changed(read_record(search.result)["settings"])
            elif setting in ranges:
                return ranges[setting]
        return Range(low=settings.value(setting), high=settings.value(setting))
