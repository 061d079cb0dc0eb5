"""A converted corpus to the parts that a study uses. The split job and `befund check` share it."""

from collections import Counter
from typing import Any

from befund.corpus.align import LabelRule, align, count_mentions
from befund.corpus.folder import named_parts
from befund.corpus.parts import listed_parts, table_parts
from befund.corpus.sentence import PARTS, Parts, Sentence, count_labels, summarise
from befund.corpus.split import draw, split_corpus, split_fold
from befund.errors import BefundError, within
from befund.study.config import Split
from befund.study.jobs import FORMAT, SplitJob


def make_parts(job: SplitJob, sentences: list[Sentence]) -> tuple[Parts, dict[str, Any]]:
    """The parts, and their description. Alignment comes second, so it never moves a sentence."""
    with within(f"corpora.{job.corpus.title}"):
        parts, how = _divide(job, sentences)
    rule = LabelRule(**job.labels.model_dump(exclude_none=True)) if job.labels else LabelRule()
    notes: Counter[str] = Counter()
    with within(job.title):
        aligned = align(sentences, rule, notes)
        parts = {part: [aligned[s.id] for s in members] for part, members in parts.items()}
        if not job.test_only and not count_labels(parts["train"]):
            raise BefundError("the train part holds no entities")
    notes["dropped: sentence in no part"] = len(sentences) - sum(map(len, parts.values()))
    found = count_mentions(sentences)
    description = {
        "format": FORMAT,
        "how": how,
        "mentions": dict(sorted(found.items())),
        "new_labels": rule.new_labels(found),
        "notes": dict(+notes),
    }
    sizes = {part: summarise(s) | {"labels": count_labels(s)} for part, s in parts.items()}
    return parts, description | sizes


def require_same_labels(train: list[Sentence]) -> None:
    """CRFsuite would learn as outside whatever one corpus leaves unmarked."""
    if len({tuple(sentence.annotated or ()) for sentence in train}) > 1:
        raise BefundError("a CRF cannot train on corpora that mark different labels")


def shared_sentences(test: list[Sentence], train: list[Sentence]) -> list[bool]:
    """For each test sentence, whether training has a copy, whatever its case and tokens."""
    known = set(map(_plain, train))
    return [_plain(sentence) in known for sentence in test]


def _plain(sentence: Sentence) -> str:
    return "".join(sentence.tokens).casefold()


def _divide(job: SplitJob, sentences: list[Sentence]) -> tuple[Parts, str]:
    split = job.split or Split()
    unit = "document" if sentences[0].document else "sentence"
    if job.test_only:
        test = (
            draw(sentences, [1] * job.fold[1], split.seed)[job.fold[0] - 1]
            if job.fold
            else sentences
        )
        return dict(zip(PARTS, [[], [], test], strict=True)), "used for testing only"
    if job.fold:
        how = f"divided by {unit} into {job.fold[1]} balanced folds (seed {split.seed})"
        return split_fold(sentences, split.shares, split.seed, *job.fold), how
    if split.table:
        given = table_parts(sentences, split.table)
    elif job.split:
        given = listed_parts(sentences, split.listed())
    else:
        own = named_parts(sorted({sentence.file or "" for sentence in sentences}))
        given = {name: part for part, names in own.items() for name in names}
    fixed = [part for part in PARTS if part in given.values()]
    drawn = f"by {unit}, balanced on labels and sentence length (seed {split.seed})"
    if not fixed:
        how = f"split {':'.join(f'{share:g}' for share in split.shares)} {drawn}"
    elif {"validation", "test"} <= set(fixed):
        how = "used in its own parts"
    else:
        missing = " and ".join(part for part in PARTS[1:] if part not in fixed)
        how = f"used in its own parts, with {missing} drawn from train {drawn}"
    return split_corpus(sentences, split.shares, split.seed, given), how
