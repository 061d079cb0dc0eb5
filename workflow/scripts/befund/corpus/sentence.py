"""The unit of every corpus."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

PARTS = ("train", "validation", "test")
ALL_LABELS = "all"  # Stands for the micro average in tables, so no label may have this name.


class Span(NamedTuple):
    """An entity, by token position; `end` is exclusive."""

    start: int
    end: int
    label: str


class Sentence(NamedTuple):
    """`id` counts through the corpus. `document` is set only where documents are real."""

    id: int
    tokens: list[str]
    spans: list[Span]
    pos: list[str] | None = None
    document: str | None = None
    file: str | None = None
    line: int | None = None


def count_labels(sentences: Iterable[Sentence]) -> dict[str, int]:
    counts = Counter(span.label for sentence in sentences for span in sentence.spans)
    return dict(sorted(counts.items()))


def summarise(sentences: list[Sentence]) -> dict[str, int]:
    return {
        "documents": len({sentence.document for sentence in sentences} - {None}),
        "sentences": len(sentences),
        "tokens": sum(len(sentence.tokens) for sentence in sentences),
        "entities": sum(len(sentence.spans) for sentence in sentences),
    }


def describe(sentences: list[Sentence]) -> str:
    totals = ", ".join(f"{n:,} {name}" for name, n in summarise(sentences).items() if n)
    labels = ", ".join(f"{label} {n:,}" for label, n in count_labels(sentences).items())
    return f"{totals} ({labels or 'no entities'})"
