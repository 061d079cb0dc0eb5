"""Seeded, balanced division of a corpus into train, validation and test.

Units (documents, or sentences where there are none) are dealt at random in the wanted shares.
Swaps between parts then bring each part's counts of labels and sentence lengths to its share.
"""

from collections.abc import Mapping, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from befund.corpus.sentence import PARTS, Sentence, count_labels
from befund.errors import BefundError

LENGTH_BINS = 16
CANDIDATES = 256  # Swaps weighed per round; the best one is made.
ROUNDS = 5000
PATIENCE = 40

Unit = list[Sentence]


def split_corpus(
    sentences: list[Sentence],
    shares: Sequence[float] = (70, 15, 15),
    seed: int = 0,
    given: Mapping[str, str] | None = None,
) -> dict[str, list[Sentence]]:
    """`given` has the part of some files or documents. Other parts are drawn from the rest."""
    given = given or {}
    fixed = set(given.values())
    parts: dict[str, list[Sentence]] = {part: [] for part in PARTS}
    for sentence in sentences:
        part = given.get(sentence.source or "") or given.get(sentence.file or "")
        if part or "train" not in fixed:
            parts[part or "train"].append(sentence)
    drawn = {
        part: share
        for part, share in zip(PARTS, shares, strict=True)
        if part == "train" or part not in fixed
    }
    if len(drawn) > 1:
        parts |= zip(drawn, draw(parts["train"], list(drawn.values()), seed), strict=True)
    return parts


def split_fold(
    sentences: list[Sentence], shares: Sequence[float], seed: int, fold: int, folds: int
) -> dict[str, list[Sentence]]:
    """Fold number `fold`, from 1, is the test part. Validation is drawn from the others."""
    test = draw(sentences, [1] * folds, seed)[fold - 1]
    tested = {sentence.id for sentence in test}
    rest = [sentence for sentence in sentences if sentence.id not in tested]
    return dict(zip(PARTS, [*draw(rest, shares[:2], seed), test], strict=True))


def draw(pool: list[Sentence], shares: Sequence[float], seed: int) -> list[list[Sentence]]:
    grouped: dict[str | int, Unit] = {}
    for sentence in pool:
        grouped.setdefault(sentence.document or sentence.id, []).append(sentence)
    # Ordering by a hash of the content shuffles the units and forgets the order of the input.
    units = sorted(grouped.values(), key=lambda unit: _hash(unit, seed))
    if len(units) < len(shares):
        raise BefundError(
            f"{len(units)} document(s) cannot fill {len(shares)} parts; "
            "set `documents: none` to split by sentence"
            if pool and pool[0].document
            else f"{len(units)} sentence(s) cannot fill {len(shares)} parts; "
            "in CoNLL, a blank line ends each sentence"
        )
    weights = np.array(shares) / sum(shares)
    sizes = np.diff(np.floor(weights.cumsum() * len(units) + 0.5).astype(int), prepend=0)
    while not sizes.all():
        sizes[[sizes.argmax(), sizes.argmin()]] += [-1, 1]
    assigned = np.repeat(np.arange(len(sizes)), sizes)
    # RandomState, unlike Generator, promises the same stream in every NumPy release.
    _balance(assigned, _profile(units), weights, np.random.RandomState(seed))
    return [
        sorted(
            (sentence for i in np.flatnonzero(assigned == number) for sentence in units[i]),
            key=lambda sentence: sentence.id,
        )
        for number in range(len(shares))
    ]


def _hash(unit: Unit, seed: int) -> bytes:
    content = [(sentence.tokens, [tuple(span) for span in sentence.spans]) for sentence in unit]
    return blake2b(ascii((seed, content)).encode(), digest_size=12).digest()


def _profile(units: list[Unit]) -> NDArray[np.float32]:
    """Per unit: sentences, tokens, sentences without entities, per length bin, and each label."""
    sentences = [sentence for unit in units for sentence in unit]
    owner = np.repeat(np.arange(len(units)), [len(unit) for unit in units])
    lengths = np.array([len(sentence.tokens) for sentence in sentences])
    entities = np.array([len(sentence.spans) for sentence in sentences])
    edges = np.quantile(lengths, np.arange(1, LENGTH_BINS) / LENGTH_BINS)
    column = {label: 3 + LENGTH_BINS + i for i, label in enumerate(count_labels(sentences))}
    labels = [column[span.label] for sentence in sentences for span in sentence.spans]

    profile = np.zeros((len(units), 3 + LENGTH_BINS + len(column)), np.float32)
    for i, values in enumerate((np.ones_like(lengths), lengths, entities == 0)):
        profile[:, i] = np.bincount(owner, values)
    np.add.at(profile, (owner, 3 + np.searchsorted(edges, lengths)), 1)
    np.add.at(profile, (np.repeat(owner, entities), np.array(labels, int)), 1)
    # In these units, every count strays equally far in a random split.
    profile /= np.sqrt(np.maximum(1, np.square(profile).sum(0, dtype=float)))
    profile[:, 0] *= 3  # The sizes of the parts matter most.
    return profile


def _balance(
    assigned: NDArray[np.int64],
    profile: NDArray[np.float32],
    weights: NDArray[np.float64],
    random: np.random.RandomState,
) -> None:
    """Swap units in `assigned` while that lowers the sum of excess squared over share."""
    totals = np.stack([profile[assigned == i].sum(0, dtype=float) for i in range(len(weights))])
    excess = totals - weights[:, None] * totals.sum(0)
    # Units with rare labels are proposed more often, or a large corpus would never move them.
    urgency = np.cumsum(np.square(profile).sum(1, dtype=float))
    idle = 0
    for _ in range(ROUNDS):
        first = np.searchsorted(urgency, random.random_sample(CANDIDATES) * urgency[-1])
        second = random.randint(len(assigned), size=CANDIDATES)
        a, b = assigned[first], assigned[second]
        moved = (profile[second] - profile[first]).astype(float)  # Into a, out of b.
        change = (moved * (moved + 2 * excess[a])).sum(1) / weights[a]
        change += (moved * (moved - 2 * excess[b])).sum(1) / weights[b]
        best = np.argmin(change)  # A swap within one part never comes out negative.
        if change[best] < -1e-12:
            assigned[first[best]], assigned[second[best]] = b[best], a[best]
            excess[a[best]] += moved[best]
            excess[b[best]] -= moved[best]
            idle = 0
        elif (idle := idle + 1) == PATIENCE:
            return
