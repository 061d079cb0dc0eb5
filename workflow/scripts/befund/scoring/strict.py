"""Precision, recall and F1 over entities that match in extent and label."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from befund.corpus.sentence import ALL_LABELS, Sentence, Span, judged

Spans = Sequence[Sequence[Span]]  # One entry per sentence.


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


class Counts(NamedTuple):
    correct: int
    predicted: int
    support: int

    @property
    def f1(self) -> float:
        return ratio(2 * self.correct, self.predicted + self.support)

    def scores(self) -> dict[str, float]:
        return {
            "precision": ratio(self.correct, self.predicted),
            "recall": ratio(self.correct, self.support),
            "f1": self.f1,
            "support": self.support,
        }


def count(gold: Spans, predicted: Spans) -> dict[str, Counts]:
    """The micro average under `all`, then each label that either side uses."""
    correct = Counter(
        span.label
        for wanted, found in zip(gold, predicted, strict=True)
        if wanted and found
        for span in set(wanted).intersection(found)
    )
    guesses = Counter(span.label for spans in predicted for span in spans)
    support = Counter(span.label for spans in gold for span in spans)
    return {ALL_LABELS: Counts(correct.total(), guesses.total(), support.total())} | {
        label: Counts(correct[label], guesses[label], support[label])
        for label in sorted(guesses | support)
    }


def micro_f1(gold: list[Sentence], predicted: list[list[Span]]) -> float:
    return count(*judged(gold, predicted))[ALL_LABELS].f1


def score(gold: Spans, predicted: Spans) -> dict[str, object]:
    """Micro scores, with those of each label under `labels`."""
    scores = {label: counts.scores() for label, counts in count(gold, predicted).items()}
    return {**scores.pop(ALL_LABELS), "labels": scores}
