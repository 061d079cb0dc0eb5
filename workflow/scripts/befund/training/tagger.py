"""A linear head that tags one vector per word."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from befund.corpus.sentence import Parts, Span, count_labels
from befund.scoring.strict import micro_f1
from befund.training.device import Hardware
from befund.training.indexing import Indices, members
from befund.training.learner import Learner
from befund.training.tagset import Tagset

HEAD_STD = 0.02  # As transformers initialises it.


class Tagger(Learner):
    head: nn.Linear

    def __init__(self, parts: Parts, hardware: Hardware, labels: list[str] | None = None) -> None:
        """Without `labels`, it has those of the train part."""
        super().__init__(parts, hardware)
        self.tagset = Tagset(labels or count_labels(parts["train"]))

    @abstractmethod
    def word_vectors(self, part: str, examples: Indices) -> Tensor:
        """The head's input for each word of these examples."""

    @abstractmethod
    def all_word_vectors(self, part: str) -> Iterator[tuple[Indices | slice, Tensor]]:
        """The same for a whole part, piece by piece, each with the words that it covers."""

    def begin(self) -> None:
        nn.init.normal_(self.head.weight, std=HEAD_STD)
        if self.head.bias is not None:
            nn.init.zeros_(self.head.bias)

    def loss(self, examples: Indices) -> Tensor:
        logits: Tensor = self.head(self.word_vectors("train", examples))
        all_targets, right = self.targets
        targets = all_targets[members(self.word_bounds["train"], examples)]
        if len(right) == logits.shape[1]:
            return nn.functional.cross_entropy(logits, self.tensor(targets))
        allowed = logits.where(self.tensor(right[targets]), -torch.inf)
        return (logits.logsumexp(1) - allowed.logsumexp(1)).mean()

    @cached_property
    def targets(self) -> tuple[Indices, NDArray[np.bool_]]:
        return self.tagset.encode(self.parts["train"])

    def validate(self) -> float:
        return micro_f1(self.parts["validation"], self.predict("validation"))

    @torch.no_grad()
    def logits(self, part: str) -> Tensor:
        self.eval()
        shape = (int(self.word_bounds[part][-1]), self.head.out_features)
        logits = torch.empty(shape, device=self.hardware.device)
        for words, vectors in self.all_word_vectors(part):
            logits[words] = self.head(vectors)
        return logits.cpu()

    def predict(self, part: str) -> list[list[Span]]:
        return self.tagset.decode(self.logits(part).numpy(), self.parts[part])
