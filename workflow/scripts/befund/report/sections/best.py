"""The best model of each group: beside published scores, and its errors."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import altair as alt

from befund.corpus.sentence import ALL_LABELS
from befund.corpus.tags import to_iob2
from befund.report import comparisons
from befund.report.arena import Arena, Run, System, choose
from befund.report.items import Figure, Item, Table, percent
from befund.report.results import Results
from befund.report.sections.labels import shown_labels
from befund.report.style import heat_map, side_by_side

MOST_LABELS_AS_TAGS = 6


def items(results: Results) -> Iterator[Item]:
    best = {arena: _best(results, arena) for arena in results.arenas}
    yield Table(
        "best_models",
        "Best model of each group",
        "Chosen by mean validation F1. Test F1 in percent, with its 95 % interval. "
        "A held-back corpus has had no part in training or in any choice.",
        [
            {"group": group, **arena.row(system)}
            | {
                "held back": "yes" * arena.datasets[0].test_only,
                "validation F1": system.validation_f1,
            }
            | dict(zip(("F1", "low", "high"), comparisons.interval(arena, system), strict=False))
            for arena, groups in best.items()
            for group, system in groups.items()
        ],
        percent("validation F1", "F1", "low", "high"),
    )
    for arena, groups in best.items():
        if results.plan.config.corpora[arena.corpus].baselines:
            yield _published(results, arena, list(groups.values()))
        if arena.labels:
            yield _confusion(results, arena, list(groups.values()))
    yield Table(
        "confusion",
        "Tag confusion",
        "Tokens by gold and predicted tag, in the test sentences that hold an error. "
        "For each best model, its best seed on validation data.",
        [
            arena.row(system) | {"gold": gold, "predicted": predicted, "tokens": tokens}
            for arena, groups in best.items()
            for system in groups.values()
            for (gold, predicted), tokens in sorted(_tags(arena, system.best_run).items())
        ],
        open_rows=0,
    )
    yield Table(
        "error_overlap",
        "Overlap of errors",
        "Test sentences with any wrong entity, under each system's best seed on validation data. "
        "Where both are wrong in the same way, the gold label deserves a second look.",
        [
            {"test": arena.name, "first": a.name, "second": b.name}
            | _overlap(a.best_run, b.best_run)
            for arena, groups in best.items()
            for a, b in combinations(groups.values() if len(groups) > 1 else _two_best(arena), 2)
        ],
    )


def _best(results: Results, arena: Arena) -> dict[str, System]:
    """Models without a group are one group."""
    groups: dict[str, list[System]] = {}
    for system in arena.systems:
        groups.setdefault(results.plan.config.models[system.model].group or "", []).append(system)
    return {group: choose(systems) for group, systems in groups.items()}


def _two_best(arena: Arena) -> list[System]:
    return sorted(arena.best_per_model, key=lambda s: (not s.seen, -s.validation_f1))[:2]


def _published(results: Results, arena: Arena, systems: list[System]) -> Table:
    baselines = results.plan.config.corpora[arena.corpus].baselines
    quoted = [label for baseline in baselines.values() for label in baseline.f1]
    labels = list(dict.fromkeys([ALL_LABELS, *quoted]))
    held_back = [a for a in results.arenas if a.datasets[0].test_only and a is not arena]
    rows = [
        {"system": s.name, "source": "this study", "tested on": place.name}
        | {
            f"F1 {name}": s.mean(name) if name in (ALL_LABELS, *place.labels) else None
            for name in labels
        }
        for place in (arena, *held_back)
        for s in place.systems
        if s.condition in [system.condition for system in systems]
    ]
    rows += [
        {
            "system": name,
            "source": f"quoted from {baseline.source}",
            "tested on": baseline.tested_on,
        }
        | {f"F1 {label}": f1 / 100 for label, f1 in baseline.f1.items()}
        for name, baseline in baselines.items()
    ]
    return Table(
        *results.named(arena, "published", "Beside published scores"),
        "Quoted scores come from the config and were not measured here. They rest on other test "
        "data, so a difference from them is not tested.",
        rows,
        percent(f"F1 {label}" for label in labels),
    )


def _tags(arena: Arena, run: Run) -> Counter[tuple[str, str]]:
    return Counter(
        pair
        for sentence, gold, found in zip(arena.gold, run.gold, run.predicted, strict=True)
        if gold != found
        for pair in zip(
            *(to_iob2(side, len(sentence.tokens)) for side in (gold, found)), strict=True
        )
    )


def _confusion(results: Results, arena: Arena, systems: list[System]) -> Figure:
    tags = [_tags(arena, system.best_run) for system in systems]
    predicted = {tag[2:]: 0 for counts in tags for _, tag in counts if tag != "O"}
    labels = shown_labels(predicted | arena.labels)
    as_tags = len(labels) <= MOST_LABELS_AS_TAGS
    # A prefix keeps a label that is named O apart from the tag.
    names = {"O": "O"} | {
        f"{p}-{x}": f"{p}-{x}" if as_tags else f"{x} " for x in labels for p in "BI"
    }
    rows: list[Any] = []
    for system, counts in zip(systems, tags, strict=True):
        cells = {(a, b): 0 for a in names.values() for b in names.values()}
        for (gold, found), tokens in counts.items():
            if gold in names and found in names:
                cells[names[gold], names[found]] += tokens
        rows += [
            {"system": system.name, "gold": a, "predicted": b, "tokens": n}
            | {"_text": (str(n) if n < 1000 or as_tags else f"{n / 1000:.0f}k") * bool(n)}
            for (a, b), n in cells.items()
        ]
    most = max(row["tokens"] for row in rows)
    for row in rows:
        row["_dark"] = row["tokens"] > max(2, most**0.65)
    scale = alt.Scale(type="symlog", range=["#f7f7f7", "#0b4d94"])
    colour = alt.Color("tokens:Q", scale=scale, legend=None)
    axes, cell = (("predicted", "Predicted"), ("gold", "Gold")), 34 if as_tags else 22
    grids = {
        s.name: heat_map([row for row in rows if row["system"] == s.name], *axes, colour, cell)
        for s in systems
    }
    return Figure(
        *results.named(arena, "confusion", f"Confusion of {'tags' if as_tags else 'labels'}"),
        "Tokens in the test sentences that hold an error, on a logarithmic colour scale. The top "
        "row has spurious tokens, the left column missed ones. Best seed on validation data.",
        side_by_side(grids, 2 if as_tags else 1),
    )


def _overlap(first: Run, second: Run) -> dict[str, int]:
    sentences = list(zip(first.gold, first.predicted, second.predicted, strict=True))
    return {
        "both right": sum(gold == a == b for gold, a, b in sentences),
        "only first wrong": sum(a != gold == b for gold, a, b in sentences),
        "only second wrong": sum(a == gold != b for gold, a, b in sentences),
        "both wrong": sum(a != gold != b for gold, a, b in sentences),
        "in the same way": sum(a == b != gold for gold, a, b in sentences),
    }
