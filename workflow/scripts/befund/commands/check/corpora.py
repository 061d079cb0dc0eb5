"""Reads and divides each corpus as its jobs will."""

from collections import Counter

from befund.commands.check.estimate import Records
from befund.corpus.align import count_mentions
from befund.corpus.parquet import read_sentences
from befund.corpus.read import read_whole
from befund.corpus.segment import JOINED
from befund.corpus.sentence import Parts, Sentence, count_labels, describe, summarise
from befund.errors import collect, suggest
from befund.study.datasets import make_parts, shared_sentences
from befund.study.jobs import ConvertJob
from befund.study.plan import Plan
from befund.study.records import read_record


def check_corpora(plan: Plan, parts: dict[str, Parts], records: Records) -> list[str]:
    problems: list[str] = []
    for name, job in plan.sources.corpora.items():
        if name not in plan.sources.missing:
            with collect(problems):
                sentences, notes = _read(name, job)
                problems += _wrong_totals(name, sentences, notes, plan.config.corpora[name].totals)
                problems += _divide(plan, name, sentences, parts, records)
    return problems + _check_pairs(plan, parts)


def _read(name: str, job: ConvertJob) -> tuple[list[Sentence], dict[str, int]]:
    if job.output.exists():
        sentences, notes = read_sentences(job.sentences), read_record(job.output)["notes"]
    else:
        corpus = read_whole(job.path, job.options)
        sentences, notes = corpus.sentences, +corpus.notes
    print(f"corpus {name}: {describe(sentences)}")
    _tell(notes)
    return sentences, notes


def _tell(notes: dict[str, int]) -> None:
    for cause, count in sorted(notes.items()):
        print(f"  {cause}: {count:,}")


def _wrong_totals(
    name: str, sentences: list[Sentence], notes: dict[str, int], totals: dict[str, int]
) -> list[str]:
    """A label's total counts its entities as annotated, before any overlap is resolved."""
    entities = {(s.file, s.source, m.entity): m.label for s in sentences for m in s.mentions or []}
    found = Counter(entities.values()) or count_mentions(sentences)
    found.update(summarise(sentences) | {"entities": found.total()})
    # Published totals count sentences before any were joined.
    found["sentences"] += notes.get(JOINED, 0)
    return [
        f"corpora.{name}: {found[what]:,} {what} were read, but `totals` expects {expected:,}"
        + ("" if what in found else f"; {suggest(what, found)}")
        for what, expected in totals.items()
        if found[what] != expected
    ]


def _divide(
    plan: Plan, name: str, sentences: list[Sentence], parts: dict[str, Parts], records: Records
) -> list[str]:
    problems: list[str] = []
    for (corpus, alignment, fold), job in plan.sources.datasets.items():
        if corpus != name:
            continue
        with collect(problems):
            found, description = make_parts(job, sentences)
            parts[job.key], records[job.output] = found, description
            labels = {label for members in found.values() for label in count_labels(members)}
            view = f"aligned as {alignment}, " * bool(alignment) + (
                f"fold {fold[0]}, " if fold else ""
            )
            print(f"  {view}{description['how']}")
            _tell(description["notes"])
            for part, members in found.items():
                if members:
                    print(f"    {part}: {describe(members)}")
                if members and (absent := labels - count_labels(members).keys()):
                    effect = "never learnt" if part == "train" else "not scored there"
                    print(
                        f"warning: absent from {part}, and so {effect}: {', '.join(sorted(absent))}"
                    )
    return problems


def _check_pairs(plan: Plan, parts: dict[str, Parts]) -> list[str]:
    """Each corpus that is trained on, against each other one that its models are tested on."""
    pairs = {
        (source, target, fold.data[source].key, fold.data[target].key)
        for condition in plan.conditions
        for fold in condition.folds
        for source in condition.train
        for target in condition.tests
        if source != target and {fold.data[source].key, fold.data[target].key} <= parts.keys()
    }
    problems, warnings = [], []
    for source, target, *keys in sorted(pairs):
        train, test = parts[keys[0]]["train"], parts[keys[1]]["test"]
        if copies := sum(shared_sentences(test, train)):
            warnings.append(
                f"warning: {copies:,} of the {len(test):,} test sentences of {target} "
                f"occur in the train part of {source}"
            )
        if set(train[0].annotated or []).isdisjoint(test[0].annotated or []):
            first, second = sorted([source, target])
            problems.append(f"{first} and {second} have no label in common; add an `alignment`")
    for warning in dict.fromkeys(warnings):
        print(warning)
    return problems
