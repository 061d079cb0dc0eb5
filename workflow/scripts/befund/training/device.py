"""Where training runs, and in which precision."""

import os
import platform
from dataclasses import dataclass

import torch

from befund.errors import BefundError, first_line
from befund.study.settings import Device
from befund.training.memory import tune_allocators


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def describe(self) -> dict[str, object]:
        if self.device.type == "cuda":
            name = torch.cuda.get_device_name(self.device)
        else:
            name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        return {
            "type": "gpu" if self.device.type == "cuda" else "cpu",
            "name": name,
            "precision": "bf16" if self.bf16 else "fp32",
            "threads": torch.get_num_threads(),
        }


CPU_FP32 = Hardware(torch.device("cpu"), bf16=False)


def choose_hardware(wanted: Device) -> Hardware:
    """`auto` falls back to the CPU, except in a Slurm job that holds a GPU."""
    tune_allocators()
    if wanted != "cpu":
        reason = _why_no_gpu()
        if reason is None:
            # Emulated bf16 is slower than fp32.
            bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
            return Hardware(torch.device("cuda"), bf16)
        holds_gpu = any(os.environ.get(name) for name in ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS"))
        if wanted == "gpu" or holds_gpu or os.environ.get("SLURM_GPUS"):
            raise BefundError(
                f"this job needs a GPU and found no usable one: {reason}. "
                "To train on the CPU, set `device: cpu` in the config (or `--device cpu`)."
            )
    features = torch.cpu.get_capabilities()
    return Hardware(torch.device("cpu"), any(map(features.get, ("avx512_bf16", "amx_bf16"))))


def _why_no_gpu() -> str | None:
    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        return f"torch {torch.__version__} was built without CUDA"
    try:
        torch.ones(1, device="cuda").add_(1).item()
    except RuntimeError as error:
        return first_line(error)
    return None
