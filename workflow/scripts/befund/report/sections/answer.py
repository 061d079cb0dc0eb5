"""The opening: which model, how good, how sure, and what to be wary of."""

from collections import Counter
from collections.abc import Iterator

from befund.report import comparisons
from befund.report.arena import Arena
from befund.report.items import Item, Table, Text, counted, joined
from befund.report.results import Results
from befund.report.sections.generalisation import copied_sentences
from befund.report.sections.searches import edges

NOTABLE_COPIES = 0.05
NOTABLE_IMPORTANCE = 0.1
FEW_ENTITIES = 30
SHOWN_WARNINGS = 8


def items(results: Results) -> Iterator[Item]:
    yield Text([_answer(arena) for arena in results.arenas] or ["No final run has finished yet."])
    if warnings := list(dict.fromkeys(_warnings(results))):
        more = len(warnings) - SHOWN_WARNINGS
        rest = [f"The tables below flag {more} more."] * (more > 0)
        yield Text(warnings[:SHOWN_WARNINGS] + rest, warning=True)
    caption = "These runs have not finished. Every score leaves them out."
    yield Table("missing", "Missing runs", caption, results.missing())


def _answer(arena: Arena) -> str:
    best = arena.chosen
    f1, low, high, _ = (100 * value for value in comparisons.interval(arena, best))
    only = len(arena.systems) == 1
    text = (
        f"On {arena.name}, {'the one system is' if only else 'validation data chooses'} "
        f"{best.name}. Its test F1 is {f1:.1f} (95 % interval {low:.1f} to {high:.1f}; "
        f"{counted(len(best.runs), 'seed')}, "
        f"{counted(sum(arena.labels.values()), 'entity', 'entities')})."
    )
    if len(best.runs) == 1:
        return f"{text} With one seed, the interval lacks seed variation and no test is made."
    verdicts = Counter(comparison.verdict for comparison in comparisons.against_chosen(arena))
    phrases = {
        comparisons.WORSE: "ahead of {}",
        comparisons.UNDECIDED: "not clearly different from {}",
        comparisons.BETTER: "behind {}",
        comparisons.ONE_SEED: "not tested against {} with one seed",
    }
    found = [phrase.format(verdicts[key]) for key, phrase in phrases.items() if verdicts[key]]
    others = counted(verdicts.total(), "other system")
    return f"{text} Compared with {others}, it is {joined(found)}." if found else text


def _warnings(results: Results) -> Iterator[str]:
    if missing := len(results.plan.runs) - len(results.finished):
        yield f"Incomplete: {missing} of {len(results.plan.runs)} final runs are missing."
    on_edge = sum(
        any(search["importances"].get(name, 1) >= NOTABLE_IMPORTANCE for name in edges(search))
        for _, search in results.searches
    )
    if on_edge:
        yield (
            f"In {counted(on_edge, 'search', 'searches')}, a setting "
            "that matters is best at the edge of its range. A wider one may do better."
        )
    for arena in results.arenas:
        for system in arena.systems:
            if system.flag and system.seen:
                yield f"{system.name}, on {arena.name}: {system.flag}. Its mean has every seed."
    for arena in results.arenas:
        if (entities := sum(arena.labels.values())) < FEW_ENTITIES:
            yield (
                f"The test part of {arena.name} has {counted(entities, 'entity', 'entities')}: "
                "too few for its intervals and tests to hold."
            )
        copies = sum(copied_sentences(results, arena, arena.chosen))
        if copies > (NOTABLE_COPIES if arena.chosen.seen else 0) * len(arena.gold):
            yield (
                f"{copies:,} of the {len(arena.gold):,} test sentences of {arena.name} also occur "
                "in training. Generalisation has the scores without them."
            )
