"""What the loop trains: a linear head on one vector per word."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from befund.corpus.sentence import Sentence, Span, count_labels
from befund.training.device import Hardware
from befund.training.indexing import Indices, members
from befund.training.precision import rounded_copies
from befund.training.tagset import Tagset

Parts = dict[str, list[Sentence]]
HEAD_STD = 0.02  # As transformers initialises it.


class Tagger(nn.Module, ABC):
    """A model together with its corpus, prepared once for any number of runs.

    An example is what batches are drawn from: a sentence, or one window of a long sentence.
    """

    head: nn.Linear
    word_bounds: dict[str, Indices]  # Per part, the words of each example.

    def __init__(self, parts: Parts, hardware: Hardware, labels: list[str] | None = None) -> None:
        """Without `labels`, it has those of the train part."""
        super().__init__()
        self.parts = parts
        self.hardware = hardware
        self.tagset = Tagset(labels or count_labels(parts["train"]))

    @abstractmethod
    def word_vectors(self, part: str, examples: Indices) -> Tensor:
        """The head's input for each word of these examples."""

    @abstractmethod
    def all_word_vectors(self, part: str) -> Iterator[tuple[Indices | slice, Tensor]]:
        """The same for a whole part, piece by piece, each with the words that it covers."""

    def loss(self, examples: Indices) -> Tensor:
        logits: Tensor = self.head(self.word_vectors("train", examples))
        all_targets, right = self._targets
        targets = all_targets[members(self.word_bounds["train"], examples)]
        if len(right) == logits.shape[1]:
            return nn.functional.cross_entropy(logits, self.tensor(targets))
        allowed = logits.where(self.tensor(right[targets]), -torch.inf)
        return (logits.logsumexp(1) - allowed.logsumexp(1)).mean()

    @cached_property
    def _targets(self) -> tuple[Indices, NDArray[np.bool_]]:
        return self.tagset.encode(self.parts["train"])

    @torch.no_grad()
    def logits(self, part: str) -> Tensor:
        self.eval()
        shape = (int(self.word_bounds[part][-1]), self.head.out_features)
        logits = torch.empty(shape, device=self.hardware.device)
        for words, vectors in self.all_word_vectors(part):
            logits[words] = self.head(vectors)
        return logits.cpu()

    def predict(self, part: str) -> list[list[Span]]:
        lengths = [len(sentence.tokens) for sentence in self.parts[part]]
        return self.tagset.decode(self.logits(part).numpy(), lengths)

    def new_head(self) -> None:
        nn.init.normal_(self.head.weight, std=HEAD_STD)
        if self.head.bias is not None:
            nn.init.zeros_(self.head.bias)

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
