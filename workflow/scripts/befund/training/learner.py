"""What the loop trains."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from befund.corpus.sentence import Parts
from befund.training.device import Hardware
from befund.training.indexing import Indices
from befund.training.precision import rounded_copies


class Learner(nn.Module, ABC):
    """A model together with its corpus, prepared once for any number of runs.

    An example is what batches are drawn from: a sentence, a passage, or a window of either.
    """

    word_bounds: dict[str, Indices]  # Per part, the words of each example.

    def __init__(self, parts: Parts, hardware: Hardware) -> None:
        super().__init__()
        self.parts = parts
        self.hardware = hardware

    @abstractmethod
    def begin(self) -> None:
        """Draws the weights that are not pretrained."""

    @abstractmethod
    def loss(self, examples: Indices) -> Tensor:
        """The mean over the words of these examples of the train part."""

    @abstractmethod
    def validate(self) -> float:
        """From 0 to 1, on the validation part."""

    def depths(self) -> dict[Tensor, int]:
        """For the weights that lie below the head, by how many layers."""
        return {}

    def snapshot(self, into: list[Tensor] | None = None) -> list[Tensor]:
        """A copy of the weights in the CPU's memory."""
        weights = [weight.detach() for weight in self.parameters()]
        into = into or [torch.empty_like(weight, device="cpu") for weight in weights]
        return [saved.copy_(weight) for saved, weight in zip(into, weights, strict=True)]

    def restore(self, snapshot: list[Tensor]) -> None:
        for weight, saved in zip(self.parameters(), snapshot, strict=True):
            weight.detach().copy_(saved)
        for exact, rounded in rounded_copies(self).items():
            rounded.detach().copy_(exact.detach())

    def tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.from_numpy(values).to(self.hardware.device)
