"""Feature extraction: the head alone, on vectors that the encoder gave once."""

from collections.abc import Iterator

from torch import Tensor, nn

from befund.corpus.sentence import Parts
from befund.training.device import CPU_FP32
from befund.training.indexing import Indices, bounds_of, members
from befund.training.tagger import Tagger


class FrozenTagger(Tagger):
    """Always on the CPU: a step is a few thousand multiplications per word."""

    def __init__(self, features: dict[str, Tensor], parts: Parts) -> None:
        super().__init__(parts, CPU_FP32)
        self.features = features
        self.head = nn.Linear(features["train"].shape[1], len(self.tagset.names))
        self.word_bounds = {
            part: bounds_of([len(sentence.tokens) for sentence in sentences])
            for part, sentences in parts.items()
        }

    def word_vectors(self, part: str, examples: Indices) -> Tensor:
        words = members(self.word_bounds[part], examples)
        return self.features[part].index_select(0, self.tensor(words))

    def all_word_vectors(self, part: str) -> Iterator[tuple[slice, Tensor]]:
        yield slice(None), self.features[part]
