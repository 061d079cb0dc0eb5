"""FairEval (Ortmann 2022): a near miss is one error, not a false positive and a false negative."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from befund.corpus.sentence import Span
from befund.scoring.strict import Spans, ratio

# Correct, spurious, missed, wrong label, wrong boundary, wrong label and boundary.
OUTCOMES = ("tp", "fp", "fn", "le", "be", "lbe")


@dataclass(eq=False)
class _Open:
    """A span, and its tokens that no pairing has claimed."""

    span: Span
    unclaimed: set[int]


def fair_score(gold: Spans, predicted: Spans) -> dict[str, float]:
    counts: Counter[str] = Counter()
    for wanted, found in zip(gold, predicted, strict=True):
        if wanted == found:
            counts["tp"] += len(wanted)
        else:
            counts.update(count_outcomes(wanted, found))
    tp, near = counts["tp"], (counts["le"] + counts["be"] + counts["lbe"]) / 2
    return {
        "precision": ratio(tp, tp + counts["fp"] + near),
        "recall": ratio(tp, tp + counts["fn"] + near),
        "f1": ratio(2 * tp, 2 * tp + counts["fp"] + counts["fn"] + 2 * near),
    } | {outcome: counts[outcome] for outcome in OUTCOMES}


def count_outcomes(gold: Sequence[Span], predicted: Sequence[Span]) -> Counter[str]:
    """The outcomes in one sentence."""
    counts: Counter[str] = Counter()
    wanted, found = list(gold), list(predicted)
    for outcome, fields in (("tp", 3), ("le", 2)):
        for span in list(wanted):
            if twin := next((other for other in found if other[:fields] == span[:fields]), None):
                wanted.remove(span)
                found.remove(twin)
                counts[outcome] += 1

    open_gold, open_found = (
        [_Open(s, set(range(s.start, s.end))) for s in sorted(side, key=lambda s: s.end - s.start)]
        for side in (wanted, found)
    )
    matched_gold: list[_Open] = []
    matched_found: list[_Open] = []
    for outcome in ("be", "lbe"):
        for seekers, matched, pool in (
            (open_gold, matched_gold, open_found),
            (open_gold, matched_gold, matched_found),
            (open_found, matched_found, matched_gold),
        ):
            for seeker in list(seekers):
                if partner := _closest(seeker, pool, same_label=outcome == "be"):
                    counts[outcome] += 1
                    shared = seeker.unclaimed & partner.unclaimed
                    seeker.unclaimed -= shared
                    partner.unclaimed -= shared
                    seekers.remove(seeker)
                    matched.append(seeker)
                    if pool is open_found:
                        open_found.remove(partner)
                        matched_found.append(partner)
    return counts + Counter(fn=len(open_gold), fp=len(open_found))


def _closest(seeker: _Open, pool: list[_Open], *, same_label: bool) -> _Open | None:
    return min(
        (
            other
            for other in pool
            if (other.span.label == seeker.span.label) == same_label
            and other.unclaimed & seeker.unclaimed
        ),
        key=lambda other: (
            -len(other.unclaimed & seeker.unclaimed),
            len(other.unclaimed - seeker.unclaimed),
            other.span.end - other.span.start,
        ),
        default=None,
    )
