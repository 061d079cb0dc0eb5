"""Between spans and the model's IOB2 tag numbers."""

from collections.abc import Iterable
from functools import cache, reduce
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from befund.corpus.sentence import Sentence, Span
from befund.corpus.tags import parse_tag, to_iob2, to_spans
from befund.errors import BefundError
from befund.training.indexing import Indices, bounds_of

Scores = NDArray[np.float32]
BEGINS, INSIDES = slice(1, None, 2), slice(2, None, 2)


def tag_names(labels: Iterable[str]) -> list[str]:
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]


class Tagset:
    def __init__(self, labels: Iterable[str]) -> None:
        self.names = tag_names(labels)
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

    @property
    def legal(self) -> NDArray[np.bool_]:
        return legal_steps(len(self.names))

    def decode(
        self, logits: Scores, sentences: list[Sentence], transitions: Scores | None = None
    ) -> list[list[Span]]:
        """The spans of each sentence, from a row of scores per word."""
        bounds = bounds_of([len(sentence.tokens) for sentence in sentences])
        best = best_legal_tags(logits, bounds, transitions)
        tags = [self._tags[number] for number in best.tolist()]
        return [to_spans(tags[a:b])[0] for a, b in pairwise(bounds)]


def legal_steps(count: int) -> NDArray[np.bool_]:
    """Whether the column's tag may follow the row's: I-X only follows B-X or I-X."""
    legal, insides = np.ones((count, count), bool), np.arange(count)[INSIDES]
    legal[:, insides] = False
    legal[insides, insides] = legal[insides - 1, insides] = True
    return legal


def best_legal_tags(logits: Scores, bounds: Indices, transitions: Scores | None = None) -> Indices:
    """Viterbi over all sentences at once, with a CRF's scores for each step if there are any.

    Softmax shifts a word's scores by a constant, so logits give the most probable path.
    """
    steps = np.where(
        legal_steps(logits.shape[1]), 0 if transitions is None else transitions, -np.inf
    )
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
        if transitions is None:  # The same, in time linear in the number of tags.
            gain = np.repeat(before.max(1, keepdims=True), total.shape[1], axis=1)
            gain[:, INSIDES] = np.maximum(before[:, BEGINS], before[:, INSIDES])
        else:
            gain = reduce(np.maximum, (before[:, [tag]] + row for tag, row in enumerate(steps)))
        total[words] += gain

    tags: Indices = total.argmax(1)
    for position in reversed(range(1, len(alive))):
        words = starts[: alive[position]] + position
        tags[words - 1] = (total[words - 1] + steps.T[tags[words]]).argmax(1)
    return tags
