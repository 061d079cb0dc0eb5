"""Part of the data section: how lengths, tags and parts of speech are distributed."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import altair as alt
import numpy as np

from befund.corpus.formats.columns import PART_OF_SPEECH
from befund.corpus.sentence import PARTS, Sentence, count_labels
from befund.corpus.tags import to_iob2
from befund.report.arena import Arena
from befund.report.items import Figure, Item, Table, percent
from befund.report.results import Results
from befund.report.sections.labels import shown_labels
from befund.report.style import GREYS, chart, heat_map, listed, panels, shaded, share_colour

BARS, COLUMNS = 40, 14
PART_COLOUR = alt.Color("part:N", title="Part", scale=alt.Scale(domain=PARTS, range=GREYS))


def parts_of(results: Results, view: Arena) -> dict[str, list[Sentence]]:
    return {part: found for part in PARTS if (found := results.part(view.datasets[0], part))}


def items(results: Results) -> Iterator[Item]:
    views = {view: parts_of(results, view) for view in results.views.values()}
    if not views:
        return
    yield _lengths({view.corpus: parts for view, parts in reversed(views.items())})
    yield _with_entities(views)
    tags = []
    for view, parts in views.items():
        whole = [sentence for sentences in parts.values() for sentence in sentences]
        counts = {
            part: Counter(tag for s in found for tag in to_iob2(s.spans, len(s.tokens)))
            for part, found in parts.items()
        }
        for tag in ["O", *(f"{p}-{label}" for label in count_labels(whole) for p in "BI")]:
            row: dict[str, Any] = {part: found[tag] for part, found in counts.items()}
            row |= {f"% of {part}": found[tag] / found.total() for part, found in counts.items()}
            tags.append({"corpus": view.name, "tag": tag} | row)
        if len(labels := shown_labels(count_labels(whole))) > 1 and len(parts) > 1:
            yield _labels(results, view, parts, labels)
        if labels and any(sentence.pos for sentence in whole):
            yield _parts_of_speech(results, view, whole, labels)
        if labels:
            yield from _by_length(results, view, whole, labels)
    yield Table(
        "tags",
        "Tags by part",
        "Tokens with each tag.",
        tags,
        percent(f"% of {part}" for part in PARTS) | dict.fromkeys(PARTS, ",.0f"),
    )


def _bins(sentences: list[Sentence], most: int) -> tuple[int, int]:
    """Their width and number. The last one also takes the longest hundredth of the sentences."""
    reach = int(np.quantile([len(sentence.tokens) for sentence in sentences], 0.99))
    width = math.ceil(reach / most)
    return width, math.ceil(reach / width)


def _bin(sentence: Sentence, width: int, bins: int) -> int:
    return min((len(sentence.tokens) - 1) // width, bins - 1)


def _span(number: int, width: int, bins: int) -> str:
    first, last = number * width + 1, (number + 1) * width
    return (
        f"{first}+" if number == bins - 1 else f"{first}\u2013{last}" if width > 1 else str(first)
    )


def _lengths(corpora: dict[str, dict[str, list[Sentence]]]) -> Figure:
    rows = []
    for corpus, parts in reversed(corpora.items()):
        width, bins = _bins([s for sentences in parts.values() for s in sentences], BARS)
        for part, sentences in parts.items():
            rows += [
                {"_panel": f"{corpus}, {part}", "length": _span(i, width, bins), "sentences": n}
                | {
                    "share": 100 * n / len(sentences),
                    "_from": i * width + 0.5,
                    "_to": (i + 1) * width + 0.5,
                }
                for i, n in sorted(Counter(_bin(s, width, bins) for s in sentences).items())
            ]
    bars = (
        chart(rows)
        .mark_rect(color=GREYS[1], stroke="white", strokeWidth=0.5)
        .encode(
            x=alt.X(
                "_from:Q", title="Tokens in the sentence", axis=alt.Axis(grid=False, format="d")
            ),
            x2="_to:Q",
            y=alt.Y("share:Q", title="% of sentences"),
            y2=alt.datum(0),
        )
    )
    return Figure(
        "lengths",
        "Sentence lengths",
        "The last bar also holds the longest hundredth of a corpus's sentences.",
        panels(bars.properties(width=270, height=120), "_panel", 3, x="independent"),
    )


def _with_entities(views: dict[Arena, dict[str, list[Sentence]]]) -> Figure:
    bars = chart(
        {
            "part": f"{view.name}, {part}",
            "sentences": kind,
            "share": 100 * n / len(found),
            "count": n,
        }
        for view, parts in views.items()
        for part, found in parts.items()
        for kind, n in sorted(
            Counter(f"with{'' if s.spans else 'out'} entities" for s in found).items()
        )
    ).mark_bar()
    return Figure(
        "with_entities",
        "Sentences with and without entities",
        "Their shares in each part.",
        bars.encode(
            x=alt.X("share:Q", title="% of sentences", scale=alt.Scale(domain=[0, 100])),
            y=listed(alt.Y, "part"),
            color=alt.Color("sentences:N", title=None, scale=alt.Scale(range=GREYS[::2])),
        ).properties(width=400),
    )


def _labels(
    results: Results, view: Arena, parts: dict[str, list[Sentence]], labels: list[str]
) -> Figure:
    counts = {part: Counter(count_labels(sentences)) for part, sentences in parts.items()}
    bars = chart(
        {"label": label, "part": part, "entities": found[label]}
        | {"share": 100 * found[label] / max(1, found.total())}
        for label in labels
        for part, found in counts.items()
    ).mark_bar()
    return Figure(
        *results.named(view, "label_shares", "Labels by part"),
        "Each label's share of a part's entities. In a balanced split, its bars are alike.",
        bars.encode(
            x=alt.X("share:Q", title="% of the part's entities"),
            y=listed(alt.Y, "label"),
            yOffset=listed(alt.YOffset, "part"),
            color=PART_COLOUR,
        ).properties(width=400, height=len(labels) * (36 if len(labels) < 10 else 18)),
    )


def _parts_of_speech(
    results: Results, view: Arena, whole: list[Sentence], labels: list[str]
) -> Figure:
    """A column that holds words, by a slip in the config, must not bring them into the report."""
    as_tags = len(labels) <= 6
    counts: dict[str, Counter[str]] = {}
    for s in whole:
        for token, pos, tag in zip(
            s.tokens, s.pos or [], to_iob2(s.spans, len(s.tokens)), strict=False
        ):
            if tag != "O":
                safe = PART_OF_SPEECH.fullmatch(pos) and pos.casefold() != token.casefold()
                counts.setdefault(tag if as_tags else tag[2:], Counter())[
                    pos if safe else "other"
                ] += 1
    common = [
        pos for pos, _ in sum(counts.values(), Counter()).most_common(COLUMNS) if pos != "other"
    ]
    rows: list[Any] = []
    for name in [f"{p}-{label}" for label in labels for p in "BI"] if as_tags else labels:
        if found := counts.get(name):
            tokens = {pos: found[pos] for pos in common}
            rows += [
                {"tag": name, "part of speech": pos, "tokens": n}
                | {"share": (share := 100 * n / found.total()), **shaded(share)}
                for pos, n in (tokens | {"other": found.total() - sum(tokens.values())}).items()
            ]
    return Figure(
        *results.named(view, "parts_of_speech", "Tags by part of speech"),
        "The parts of speech of the tokens within entities, in percent of each row.",
        heat_map(rows, ("part of speech", None), ("tag", None), share_colour("share", "%")),
    )


def _by_length(
    results: Results, view: Arena, whole: list[Sentence], labels: list[str]
) -> Iterator[Figure]:
    width, bins = _bins(whole, COLUMNS)
    counts = Counter((span.label, _bin(s, width, bins)) for s in whole for span in s.spans)
    totals, most = count_labels(whole), max(counts.values())
    rows: list[Any] = [
        {"label": label, "length": _span(i, width, bins), "entities": (n := counts[label, i])}
        | {"share": 100 * n / totals[label], "_panel": panel}
        | {"_text": str(n) if absolute else f"{100 * n / totals[label]:.0f}"}
        | {
            "_shade": (
                shade := n / (most if absolute else max(counts[label, j] for j in range(bins)))
            )
        }
        | {"_dark": shade > 0.62}
        for panel, absolute in (("Entities", True), ("Percent of the label's entities", False))
        for label in labels
        for i in range(bins)
    ]
    colour = alt.Color("_shade:Q", scale=alt.Scale(scheme="blues", domain=[0, 1]), legend=None)
    yield Figure(
        *results.named(view, "entities_by_length", "Entities by sentence length"),
        "In the whole corpus: absolute, and normalised for each label.",
        panels(
            heat_map(rows, ("length", "Tokens in the sentence"), ("label", None), colour, 30),
            "_panel",
            2,
        ),
    )
