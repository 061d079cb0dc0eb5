"""Scores of predicted sentences against gold ones that must hold the same text."""

import math
from typing import Any

from befund.corpus.sentence import Sentence, Span, judged
from befund.corpus.tags import to_iob2
from befund.errors import BefundError
from befund.scoring.fair import fair_score
from befund.scoring.lineup import line_up
from befund.scoring.strict import score


def compare(gold: list[Sentence], predicted: list[Sentence]) -> dict[str, Any]:
    spans = judged(*line_up(gold, predicted))
    return {"strict": score(*spans), "fair": fair_score(*spans)}


def confirm_with_seqeval(gold: list[Sentence], predicted: list[list[Span]], f1: float) -> float:
    """seqeval's F1, which must equal the one counted from spans."""
    from seqeval.metrics import f1_score  # Loads scikit-learn, which takes a second.

    # seqeval reads hyphens and underscores in a label as syntax, so it gets numbers instead.
    numbers: dict[str, str] = {}

    def tags(sentence: Sentence, spans: list[Span]) -> list[str]:
        renamed = [s._replace(label=numbers.setdefault(s.label, str(len(numbers)))) for s in spans]
        return to_iob2(renamed, len(sentence.tokens))

    sides = (list(map(tags, gold, side)) for side in judged(gold, predicted))
    theirs = float(f1_score(*sides, zero_division=0))
    if not math.isclose(theirs, f1, abs_tol=1e-9):
        raise BefundError(f"seqeval gives F1 {theirs:.6f} where befund counts {f1:.6f}")
    return theirs
