"""Memory, time and disk of a job, from the sizes of its model and its corpora.

What Slurm is asked for is generous: an ended job returns what it did not use.
The speeds are assumptions. That of the GPU has not been measured.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from befund.corpus.sentence import PARTS
from befund.study.config import Range
from befund.study.jobs import EncodeJob, SearchJob, SplitJob, TrainJob
from befund.study.records import read_record

SUBWORDS_PER_TOKEN = 2.5  # Medical German, with the two markers around each sentence.
BASE_MB = 3000  # Python, torch and the CUDA libraries.
BASE_MINUTES = 10
MAX_MINUTES = 24 * 60  # A common limit of partitions. A job that reaches it is queued again.
MARGIN = 10  # Between the expected time and the one that is asked for.
GPU_FLOPS, CPU_FLOPS = 2e13, 1.5e11
GPU_SECONDS_PER_LAYER = 0.003  # Launching a step's kernels, whatever the batch holds.
HEAD_SECONDS_PER_STEP = 0.001

HeavyJob = EncodeJob | SearchJob | TrainJob


@dataclass(frozen=True)
class Needs:
    job: HeavyJob
    read: Callable[[Path], dict[str, Any]] = read_record  # The record of a split or a checkpoint.

    @property
    def on_gpu(self) -> bool:
        return self.job.device != "cpu" and (isinstance(self.job, EncodeJob) or not self.job.frozen)

    def memory_mb(self) -> int:
        job, model, tokens = self.job, self._model, self._count("tokens")
        # Loaded weights, and a copy of the best epoch or of the starting point.
        needed: float = 8 * model["parameters"] + 1000 * tokens
        if isinstance(job, EncodeJob) or job.frozen:
            needed += 8 * tokens * model["width"]
        else:  # AdamW's moments, in use or while they are saved; on a CPU all else too.
            needed += 12 * self._weights
            subwords = (
                self._range("batch_size").high
                * SUBWORDS_PER_TOKEN
                * tokens
                / self._count("sentences")
            )
            needed += 0 if self.on_gpu else 200 * subwords * model["width"] * model["layers"]
        return BASE_MB + 500 * math.ceil(needed / 500e6)

    def minutes(self) -> int:
        return min(MAX_MINUTES, BASE_MINUTES + math.ceil(MARGIN * self.seconds() / 60))

    def seconds(self) -> float:
        """Expected, with searched settings in the middle of their ranges and no pruning."""
        job = self.job
        forward = 2 * self._weights * SUBWORDS_PER_TOKEN / (GPU_FLOPS if self.on_gpu else CPU_FLOPS)
        if isinstance(job, EncodeJob):
            return forward * self._count("tokens")
        epochs, batch = ((r.low + r.high) / 2 for r in map(self._range, ("epochs", "batch_size")))
        epochs *= job.trials if isinstance(job, SearchJob) else 1
        steps = self._count("sentences", ["train"]) / batch
        if job.frozen:
            return epochs * steps * HEAD_SECONDS_PER_STEP
        passes = 3 * self._count("tokens", ["train"]) + self._count("tokens", ["validation"])
        launches: float = steps * self._model["layers"] * GPU_SECONDS_PER_LAYER
        return epochs * (forward * passes + launches)

    def stored_bytes(self) -> int:
        if isinstance(self.job, EncodeJob):
            return 4 * self._count("tokens") * self._model["width"]
        keeps = isinstance(self.job, TrainJob) and self.job.keep_weights
        return 4 * self._model["parameters"] * keeps + 10 * self._count("tokens", PARTS[1:])

    def checkpoint_bytes(self) -> int:
        """Weights, their two moments and the best epoch; twice while a file replaces the last."""
        return 0 if isinstance(self.job, EncodeJob) or self.job.frozen else 32 * self._weights

    @property
    def _model(self) -> dict[str, int]:
        return self.read(self.job.model.output)

    @property
    def _weights(self) -> int:
        """Those outside the embeddings."""
        return 12 * self._model["layers"] * self._model["width"] ** 2

    def _count(self, what: str, parts: Iterable[str] = PARTS) -> int:
        def sources(part: str) -> list[SplitJob]:
            if isinstance(self.job, EncodeJob):
                return [self.job.data]
            return self.job.tests if part == "test" else self.job.data

        return sum(self.read(job.output)[part][what] for part in parts for job in sources(part))

    def _range(self, setting: str) -> Range:
        job = self.job
        assert not isinstance(job, EncodeJob)
        search = job if isinstance(job, SearchJob) else job.search
        value = getattr(job.defaults, setting)
        if search and search is not job and search.result.exists():
            value = read_record(search.result)["settings"][setting]
        elif search and setting in search.space.ranges():
            return search.space.ranges()[setting]
        return Range(low=value, high=value)
