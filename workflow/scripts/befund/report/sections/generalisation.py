"""Scores on what training had shown, and on what it had not."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import compress
from statistics import fmean
from typing import Any

import altair as alt

from befund.corpus.sentence import ALL_LABELS, Sentence, Span
from befund.report.arena import Arena, System
from befund.report.items import Figure, Item, Table, percent
from befund.report.results import Results
from befund.report.style import chart, f1_scale, listed, model_colour
from befund.scoring.strict import Spans, count
from befund.study.datasets import shared_sentences

SEEN, UNSEEN, NEW = "seen mentions", "unseen mentions", "new sentences"


def items(results: Results) -> Iterator[Item]:
    rows = []
    for arena in results.arenas:
        scores = {system: _scores(results, arena, system) for system in arena.systems}
        rows += [arena.row(system) | found for system, found in scores.items()]
        if any(None not in (scores[s][SEEN], scores[s][UNSEEN]) for s in arena.best_per_model):
            yield _figure(results, arena, scores)
    yield Table(
        "generalisation",
        "F1 on the seen and the new",
        "Mean test F1, in percent. A mention is seen if its words, in any case, are an entity in "
        "the system's training data; predictions are divided by the same rule. A sentence is new "
        "if training holds no copy of it.",
        rows,
        percent("F1", SEEN, UNSEEN, NEW),
    )


def words_of(sentence: Sentence, span: Span) -> str:
    return "".join(sentence.tokens[span.start : span.end]).casefold()


def known_mentions(train: list[Sentence]) -> set[str]:
    return {words_of(sentence, span) for sentence in train for span in sentence.spans}


def copied_sentences(results: Results, arena: Arena, system: System) -> list[bool]:
    return _familiar(results, arena, system.condition.train)[1]


@lru_cache(maxsize=32)
def _familiar(
    results: Results, arena: Arena, corpora: tuple[str, ...]
) -> tuple[list[set[str]], list[bool]]:
    """Per test sentence: the mentions in its fold's training data, and whether that has a copy."""
    condition = next(s.condition for s in arena.systems if s.condition.train == corpora)
    mentions, copied = [], []
    for fold in condition.folds:
        train = [s for name in corpora for s in results.part(fold.data[name], "train")]
        test = results.part(fold.data[arena.corpus], "test")
        mentions += [known_mentions(train)] * len(test)
        copied += shared_sentences(test, train)
    return mentions, copied


def _scores(results: Results, arena: Arena, system: System) -> dict[str, Any]:
    known, copied = _familiar(results, arena, system.condition.train)

    def mentions(seen: bool) -> Callable[[Spans], Spans]:
        return lambda side: [
            [span for span in spans if (words_of(sentence, span) in names) == seen]
            for spans, sentence, names in zip(side, arena.gold, known, strict=True)
        ]

    subsets: dict[str, Callable[[Spans], Spans]] = {
        SEEN: mentions(True),
        UNSEEN: mentions(False),
        NEW: lambda side: list(compress(side, (not copy for copy in copied))),
    }
    row: dict[str, Any] = {"F1": system.f1}
    for name, subset in subsets.items():
        gold = subset(system.runs[0].gold)
        counts = [count(gold, subset(run.predicted))[ALL_LABELS] for run in system.runs]
        row[name] = fmean(found.f1 for found in counts) if counts[0].support else None
        row[f"entities ({name.split()[0]})"] = counts[0].support
    return row


def _figure(results: Results, arena: Arena, scores: dict[System, dict[str, Any]]) -> Figure:
    points = chart(
        {"system": system.name, "_model": system.model, "subset": name, "F1": 100 * f1}
        for system in arena.best_per_model
        for name in (SEEN, UNSEEN)
        if (f1 := scores[system][name]) is not None
    ).mark_point(size=70, filled=True, opacity=1)
    return Figure(
        *results.named(arena, "generalisation", "Seen and unseen mentions"),
        "Each model in its best setup on validation data, on the test entities whose words are "
        "an entity in training too, and on the others. Means over seeds.",
        points.encode(
            x=f1_scale(alt.X, "F1"),
            y=listed(alt.Y, "system", axis=alt.Axis(grid=True)),
            color=model_colour(results, "_model", legend=False),
            shape=alt.Shape("subset:N", title=None, legend=alt.Legend(symbolFillColor="grey")),
        ).properties(width=420),
    )
