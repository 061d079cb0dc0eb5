"""An ensemble of runs, from their predictions alone."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from befund.corpus.sentence import Span
from befund.scoring.strict import Spans


def majority(runs: Sequence[Spans]) -> list[list[Span]]:
    """The entities that most runs predict. Any two of them share a run, so none overlap."""
    return [
        sorted(span for span, votes in Counter(chain(*found)).items() if 2 * votes > len(runs))
        for found in zip(*runs, strict=True)
    ]
