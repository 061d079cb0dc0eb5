"""Chooses the device and the precision, and moves arrays there."""

import gc
import logging
import os
import platform
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from befund.data.arrays import Indices
from befund.engine.curve import OutOfMemory
from befund.engine.memory import tune_allocators
from befund.engine.options import Compute, Machine, Precision
from befund.errors import BefundError, first_line

log = logging.getLogger(__name__)

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}
GPU = torch.device("cuda")
SLURM_GPU_VARIABLES = ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "SLURM_GPUS", "SLURM_GPUS_ON_NODE")
NVIDIA_DEVICE = Path("/dev/nvidiactl")
OTHER_BUILD = (
    "torch's default build needs driver 580 and a GPU newer than a V100; for an older driver or "
    "GPU, docs/installation.md says whether a CUDA 12.6 build (cu126) can help"
)


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype  # Of matrix products. Weights and their updates stay in fp32.
    shares_gpu: bool = False

    @property
    def is_gpu(self) -> bool:
        return self.device == GPU

    @property
    def is_mixed(self) -> bool:
        return self.dtype != torch.float32

    def autocast(self) -> torch.autocast:
        dtype = self.dtype if self.is_mixed else None
        return torch.autocast(self.device.type, dtype, enabled=self.is_mixed)

    def suiting(self, config: Any) -> "Hardware":
        """The first DeBERTa masks with the lowest fp32 number, which half precision lacks."""
        return replace(self, dtype=torch.float32) if config.model_type == "deberta" else self

    def insist_on_determinism(self) -> None:
        """Only then does attention repeat its gradient. An untested architecture might fail."""
        if self.is_gpu:
            torch.use_deterministic_algorithms(True)

    def upload(self, *arrays: Indices) -> list[Tensor]:
        """Copy the arrays to the device all at once, without waiting for it."""
        joined = torch.from_numpy(np.concatenate([array.ravel() for array in arrays]))
        pieces = torch.split(joined.to(self.device, non_blocking=True), [a.size for a in arrays])
        return [piece.view(array.shape) for piece, array in zip(pieces, arrays, strict=True)]

    def describe(self) -> Machine:
        precision = next(name for name, dtype in DTYPES.items() if dtype == self.dtype)
        if self.is_gpu:
            name = torch.cuda.get_device_name(self.device)
            return Machine("gpu", name, precision, torch.get_num_threads())
        name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        return Machine("cpu", name, precision, torch.get_num_threads())

    def peak_bytes(self) -> int | None:
        """The most GPU memory that this process has held since `choose_hardware`."""
        return torch.cuda.max_memory_reserved(self.device) if self.is_gpu else None

    def out_of_memory(self, doing: str) -> Exception:
        """A run that shares its GPU is repeated alone, and so gives the result that it would."""
        if self.shares_gpu:
            return OutOfMemory(doing)
        return BefundError(f"out of GPU memory {doing}; ask for a GPU with more memory")

    @contextmanager
    def fitting(self, doing: str) -> Iterator[None]:
        try:
            yield
        except torch.OutOfMemoryError:
            raise self.out_of_memory(doing) from None


CPU_FP32 = Hardware(torch.device("cpu"), torch.float32)


def choose_hardware(compute: Compute) -> Hardware:
    """`auto` takes the CPU where no GPU works, except in a Slurm job that was given one."""
    tune_allocators()
    if compute.device == "cpu":
        return _cpu(compute.precision)
    reason = _why_no_gpu()
    if reason is None:
        return _gpu(compute)
    if compute.device == "gpu" or any(os.environ.get(name) for name in SLURM_GPU_VARIABLES):
        raise BefundError(
            f"this job needs a GPU and found no usable one: {reason}. {OTHER_BUILD}. "
            "To train on the CPU, set `device: cpu` in the config (or `--device cpu`)."
        )
    if NVIDIA_DEVICE.exists() or os.environ.get("CUDA_VISIBLE_DEVICES"):
        log.warning("using the CPU, because the GPU cannot be used: %s. %s.", reason, OTHER_BUILD)
    else:
        log.info("using the CPU: %s", reason)
    return _cpu(compute.precision)


def cpu_has_bf16() -> bool:
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def _cpu(precision: Precision) -> Hardware:
    if precision == "auto":
        precision = "bf16" if cpu_has_bf16() else "fp32"
    return Hardware(torch.device("cpu"), DTYPES[precision])


def _gpu(compute: Compute) -> Hardware:
    has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    if compute.precision == "bf16" and not has_bf16:
        name = torch.cuda.get_device_name()
        raise BefundError(f"the {name} cannot compute in bf16; set `precision` to fp16 or fp32")
    precision = compute.precision
    if precision == "auto":
        precision = "bf16" if has_bf16 else "fp32"
    # cuDNN's attention builds a plan for every new shape.
    torch.backends.cuda.enable_cudnn_sdp(False)
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    warnings.filterwarnings("ignore", ".*deterministic")
    gc.collect()  # An earlier run's graphs keep their memory to themselves until it is returned.
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    return Hardware(GPU, DTYPES[precision], compute.shares_gpu)


def _why_no_gpu() -> str | None:
    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        return f"torch {torch.__version__} was built without CUDA"
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # For repeatable products.
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device=GPU).add_(1).item()
    except RuntimeError as error:
        return first_line(error).partition(". Please")[0].rstrip(".")
    return None
