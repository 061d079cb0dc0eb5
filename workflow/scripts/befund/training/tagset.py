"""Between spans and the model's IOB2 tag numbers."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from befund.corpus.sentence import Sentence, Span
from befund.corpus.tags import parse_tag, to_iob2, to_spans
from befund.errors import BefundError
from befund.training.indexing import Indices, bounds_of

Scores = NDArray[np.float32]
BEGINS, INSIDES = slice(1, None, 2), slice(2, None, 2)


class Tagset:
    """O, then B- and I- for each label."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.names = ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]
        if len(self.names) == 1:
            raise BefundError("the training data holds no entities")
        self._tags = [tag for name in self.names if (tag := parse_tag(name))]

    def encode(self, sentences: list[Sentence]) -> tuple[Indices, NDArray[np.bool_]]:
        """A target for each word, and for each target the tags that are right.

        Where a corpus does not mark a label, its O means: O, or any tag of that label.
        """
        number = {name: i for i, name in enumerate(self.names)}
        right = list(np.eye(len(number), dtype=bool))

        @cache
        def outside(annotated: tuple[str, ...]) -> int:
            possible = np.array([tag.label not in annotated for tag in self._tags])
            if not possible[1:].any():
                return 0
            right.append(possible)
            return len(right) - 1

        targets = []
        for s in sentences:
            none = 0 if s.annotated is None else outside(tuple(s.annotated))
            targets += [number[tag] or none for tag in to_iob2(s.spans, len(s.tokens))]
        return np.array(targets), np.array(right)

    def decode(self, logits: Scores, lengths: list[int]) -> list[list[Span]]:
        """The spans of each sentence, from a row of scores per word."""
        bounds = bounds_of(lengths)
        tags = [self._tags[number] for number in best_legal_tags(logits, bounds).tolist()]
        return [to_spans(tags[a:b])[0] for a, b in pairwise(bounds)]


def best_legal_tags(logits: Scores, bounds: Indices) -> Indices:
    """Viterbi over all sentences at once, where I-X may only follow B-X or I-X.

    Softmax shifts a word's scores by a constant, so logits give the most probable path.
    """
    lengths = np.diff(bounds)
    order = np.argsort(-lengths, kind="stable")
    starts = bounds[order]
    # Longest first, so the sentences that reach a position are the first `alive[position]`.
    alive = np.searchsorted(-lengths[order], -np.arange(lengths.max()))
    total = logits.astype(float)  # Becomes the best path's score up to each word and tag.
    total[starts, INSIDES] = -np.inf
    for position in range(1, len(alive)):
        words = starts[: alive[position]] + position
        before = total[words - 1]
        gain = np.repeat(before.max(1, keepdims=True), total.shape[1], axis=1)
        gain[:, INSIDES] = np.maximum(before[:, BEGINS], before[:, INSIDES])
        total[words] += gain

    tags: Indices = total.argmax(1)
    for position in reversed(range(1, len(alive))):
        words = starts[: alive[position]] + position
        words = words[(tags[words] > 0) & (tags[words] % 2 == 0)]
        inside = tags[words]
        tags[words - 1] = inside - (total[words - 1, inside - 1] >= total[words - 1, inside])
    return tags
