"""The data of the error browser: the one page that shows corpus text."""

from collections.abc import Iterator
from typing import Any

from befund.corpus.sentence import Span
from befund.report.arena import Arena
from befund.scoring.fair import count_outcomes

KINDS = {
    "fn": "missed",
    "fp": "spurious",
    "le": "wrong label",
    "be": "wrong boundary",
    "lbe": "wrong label and boundary",
}


def errors_in(arena: Arena) -> dict[str, Any]:
    """Each model in its best setup and seed on validation data; a lone model with all seeds."""
    systems = arena.best_per_model
    runs = [(s, run) for s in systems for run in (s.runs if len(systems) == 1 else [s.best_run])]
    sentences: list[dict[str, Any]] = []
    places: list[dict[str, Any]] = []
    for number, sentence in enumerate(arena.gold):
        sides = [sentence.spans, *(run.predicted[number] for _, run in runs)]
        if all(side == sentence.spans for side in sides):
            continue
        for start, end in _places(sides):
            gold, *found = ([s for s in side if start <= s.start < end] for side in sides)
            errors = [
                {
                    "kinds": [KINDS[kind] for kind in count_outcomes(gold, spans) if kind in KINDS],
                    "labels": sorted({span.label for span in set(gold) ^ set(spans)}),
                }
                for spans in found
            ]
            if wrong := sum(spans != gold for spans in found):
                agreed = all(spans == found[0] for spans in found)
                place = {"sentence": len(sentences), "start": start, "end": end, "errors": errors}
                places.append(place | {"agreed": agreed, "wrong": wrong})
        origin = [sentence.file, sentence.source, f"line {sentence.line}" * bool(sentence.line)]
        sentences.append(
            {"tokens": sentence.tokens, "sides": sides, "origin": ", ".join(filter(None, origin))}
        )
    return {
        "name": arena.name,
        "models": [f"{system.name}, seed {run.seed}" for system, run in runs],
        "sentences": sentences,
        "places": sorted(places, key=lambda place: (not place["agreed"], -place["wrong"])),
    }


def _places(sides: list[list[Span]]) -> Iterator[tuple[int, int]]:
    """Stretches of tokens that overlapping spans cover."""
    first, *others = sorted(span for side in sides for span in side)
    start, end = first.start, first.end
    for span in others:
        if span.start >= end:
            yield start, end
            start = span.start
        end = max(end, span.end)
    yield start, end
