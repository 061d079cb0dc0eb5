"""A run's whole state on disk, from which it goes on as if it had never stopped."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import monotonic

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from befund.files import atomic
from befund.training.curve import Epoch
from befund.training.learner import Learner
from befund.training.optimizer import ClippedAdamW

log = logging.getLogger(__name__)


@dataclass
class State:
    learner: Learner
    optimizer: ClippedAdamW
    run: str  # Tells this run's file from that of an earlier trial.
    step: int = 0
    seconds: float = 0.0
    epoch_loss: float = 0.0
    pieces: int = 1  # Into which a batch is divided, to fit the memory.
    curve: list[Epoch] = field(default_factory=list)
    best: list[Tensor] = field(default_factory=list)  # The weights after the best epoch.


COUNTERS = ("run", "step", "seconds", "epoch_loss", "pieces")


class Paused(Exception):
    """The run has been saved, and stops because it was asked to."""


class Saves:
    """Spaced by time, so that a short run never writes one."""

    def __init__(self, path: Path, minutes: float) -> None:
        self.path = path
        self.origin: Path | None = None  # Another run's file, to branch off from.
        self.seconds = 60 * minutes
        self.pause = False  # A signal handler may set it.
        self._last = monotonic()

    def resume(self, state: State) -> None:
        self._state, self._last = state, monotonic()
        source = self.origin if self.origin and not self.path.exists() else self.path
        if not source.exists():
            return
        with safe_open(source, "pt") as file:
            stored = json.loads(file.metadata()["state"])
            if stored["run"] != state.run:
                return

            def group(name: str) -> list[Tensor]:
                return [file.get_tensor(f"{name}.{i}") for i in range(stored["sizes"][name])]

            state.learner.restore(group("weights"))
            for tensor, saved in zip(state.optimizer.state(), group("optimizer"), strict=True):
                tensor.copy_(saved)
            state.best = [tensor.clone() for tensor in group("best")]
            on_cpu, *on_gpu = (tensor.clone() for tensor in group("random"))
        torch.set_rng_state(on_cpu)
        if on_gpu and state.learner.hardware.device.type == "cuda":
            torch.cuda.set_rng_state(on_gpu[0])
        vars(state).update({name: stored[name] for name in COUNTERS})
        state.curve = [Epoch(**epoch) for epoch in stored["curve"]]
        log.info("going on after step %d", state.step)

    def offer(self) -> None:
        pause = self.pause
        if pause or monotonic() - self._last >= self.seconds:
            self.write()
            self._last = monotonic()
        if pause:
            raise Paused

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    def write(self) -> None:
        state = self._state
        on_gpu = state.learner.hardware.device.type == "cuda"
        groups: dict[str, Sequence[Tensor]] = {
            "weights": state.optimizer.weights,
            "optimizer": state.optimizer.state(),
            "best": state.best,
            "random": [torch.get_rng_state(), *([torch.cuda.get_rng_state()] if on_gpu else [])],
        }
        stored = {name: getattr(state, name) for name in COUNTERS} | {
            "curve": list(map(asdict, state.curve)),
            "sizes": {name: len(group) for name, group in groups.items()},
        }
        tensors = {
            f"{name}.{i}": tensor.detach().contiguous()
            for name, group in groups.items()
            for i, tensor in enumerate(group)
        }
        with atomic(self.path, private=True) as scratch:
            save_file(tensors, scratch, {"state": json.dumps(stored)})
