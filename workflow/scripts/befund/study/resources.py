"""Memory and time to ask Slurm for, from the sizes of the model and the corpus.

The estimates are generous: an ended job returns what it did not use, a killed one loses its work.
"""

import math

from befund.corpus.sentence import PARTS
from befund.files import read_json
from befund.study.jobs import EncodeJob, SearchJob, TrainJob

SUBWORDS_PER_TOKEN = 2.5  # Medical German, with the two markers around each sentence.
BASE_MB = 3000  # Python, torch and the CUDA libraries.
BASE_MINUTES = 10
MAX_MINUTES = 24 * 60  # A common limit of partitions. A search continues where it stopped.
GPU_FLOPS, CPU_FLOPS = 2e12, 3e10
GPU_SECONDS_PER_LAYER = 0.01  # Launching a step's kernels, whatever the batch holds.
HEAD_SECONDS_PER_STEP = 0.005

HeavyJob = EncodeJob | SearchJob | TrainJob


def memory_mb(job: HeavyJob) -> int:
    model, data = read_json(job.model.output), read_json(job.data.output)
    tokens = sum(data[part]["tokens"] for part in PARTS)
    # Loaded weights, and a copy of the best epoch or of the starting point.
    needed: float = 8 * model["parameters"] + 500 * tokens
    if isinstance(job, EncodeJob) or job.frozen:
        needed += 8 * tokens * model["width"]
    elif job.device == "cpu":  # Gradients, AdamW's moments and activations.
        _, _, largest_batch = _schedule(job)
        subwords = (
            largest_batch * SUBWORDS_PER_TOKEN * tokens / sum(data[p]["sentences"] for p in PARTS)
        )
        needed += 12 * _weights(model) + 200 * subwords * model["width"] * model["layers"]
    return BASE_MB + 500 * math.ceil(needed / 500e6)


def minutes(job: HeavyJob) -> int:
    model, data = read_json(job.model.output), read_json(job.data.output)
    on_cpu = job.device == "cpu"
    forward = 2 * _weights(model) * SUBWORDS_PER_TOKEN / (CPU_FLOPS if on_cpu else GPU_FLOPS)
    if isinstance(job, EncodeJob):
        seconds = forward * sum(data[part]["tokens"] for part in PARTS)
    else:
        epochs, smallest_batch, _ = _schedule(job)
        steps = data["train"]["sentences"] / smallest_batch
        if job.frozen:
            seconds = epochs * steps * HEAD_SECONDS_PER_STEP
        else:
            epoch = forward * (3 * data["train"]["tokens"] + data["validation"]["tokens"])
            seconds = epochs * (epoch + steps * model["layers"] * GPU_SECONDS_PER_LAYER)
    return min(MAX_MINUTES, BASE_MINUTES + math.ceil(seconds / 60))


def _weights(model: dict[str, int]) -> int:
    """Those outside the embeddings."""
    return 12 * model["layers"] * model["width"] ** 2


def _schedule(job: SearchJob | TrainJob) -> tuple[float, float, float]:
    """At most this many epochs in all, with the smallest and the largest batch size."""
    if isinstance(job, TrainJob):
        settings = read_json(job.best)["settings"] if job.best else vars(job.defaults)
        return settings["epochs"], settings["batch_size"], settings["batch_size"]
    epochs, batch = job.space.epochs, job.space.batch_size
    return (
        job.trials * (epochs.high if epochs else job.defaults.epochs),
        batch.low if batch else job.defaults.batch_size,
        batch.high if batch else job.defaults.batch_size,
    )
