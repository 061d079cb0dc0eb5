"""The unit of every corpus."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

PARTS = ("train", "validation", "test")
ALL_LABELS = "all"  # Stands for the micro average in tables, so no label may have this name.

Extent = tuple[int, int]  # In characters; the end is exclusive.


class Span(NamedTuple):
    """An entity, by token position; `end` is exclusive."""

    start: int
    end: int
    label: str


class Link(NamedTuple):
    """The other end of a relation."""

    entity: int
    label: str


class Mention(NamedTuple):
    """A span as annotated: it may overlap others, and be one piece of its entity."""

    start: int
    end: int
    label: str
    entity: int  # Counts through the document.
    links: list[Link]


class Sentence(NamedTuple):
    id: int  # Counts through the corpus.
    tokens: list[str]
    spans: list[Span]  # In order, and without overlap.
    pos: list[str] | None = None
    document: str | None = None  # Only where documents are real.
    file: str | None = None
    line: int | None = None
    source: str | None = None  # Its text's name, in a file that holds several.
    offsets: list[Extent] | None = None  # Of each token in that text.
    mentions: list[Mention] | None = None  # None where they are the spans.
    annotated: list[str] | None = None  # The labels that its corpus marks; None for any.


Parts = dict[str, list[Sentence]]


def judged(
    gold: list[Sentence], predicted: list[list[Span]]
) -> tuple[list[list[Span]], list[list[Span]]]:
    """Both sides for scoring. A label that a corpus does not mark is neither right nor wrong."""
    return [sentence.spans for sentence in gold], [
        found if s.annotated is None else [span for span in found if span.label in s.annotated]
        for s, found in zip(gold, predicted, strict=True)
    ]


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
