"""Words to subword windows that fit the model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

import numpy as np

from befund.corpus.sentence import Sentence
from befund.training.indexing import Indices, bounds_of


@dataclass(frozen=True)
class Windows:
    """The model's inputs for a run of sentences, end to end.

    A passage that fits is one window. Longer ones get overlapping windows, and each word is
    owned by one of them: it is learnt and predicted there, at its first subword, and only there.
    """

    ids: Indices
    id_bounds: Indices  # Window i is ids[id_bounds[i]:id_bounds[i + 1]], markers included.
    word_bounds: Indices  # Likewise the words it owns, counted through all sentences.
    word_starts: Indices  # Per word, the position of its first subword in its window.
    word_lengths: Indices  # Per word, its subwords.


def encode(sentences: Sequence[Sentence], tokenizer: Any, window: int, context: int = 0) -> Windows:
    before, after = _markers(tokenizer)
    room = window - len(before) - len(after)
    words = {word for sentence in sentences for word in sentence.tokens}
    pieces = _subwords(words, tokenizer, limit=max(1, room // 4))
    ids: list[int] = []
    id_counts, word_counts, word_starts = [], [], []
    word_lengths: list[int] = []
    for split in _passages(sentences, pieces, min(context, room)):
        word_lengths += map(len, split)
        offsets = [0, *accumulate(map(len, split))]
        for start, first, last, end in _cut(offsets, room):
            ids += [*before, *chain.from_iterable(split[start:end]), *after]
            id_counts.append(len(before) + offsets[end] - offsets[start] + len(after))
            word_counts.append(last - first)
            word_starts += [len(before) + at - offsets[start] for at in offsets[first:last]]
    return Windows(
        np.array(ids, int),
        bounds_of(id_counts),
        bounds_of(word_counts),
        np.array(word_starts, int),
        np.array(word_lengths, int),
    )


def padded(ids: Indices, lengths: Indices, tokenizer: Any) -> tuple[Indices, Indices]:
    """Windows as rows of one length, and their attention mask."""
    real = np.arange(lengths.max()) < lengths[:, None]
    rows = np.full(real.shape, tokenizer.pad_token_id or 0)
    rows[real] = ids
    return rows, real * 1


def _passages(
    sentences: Sequence[Sentence], pieces: dict[str, list[int]], context: int
) -> Iterator[list[list[int]]]:
    """Neighbours in a document are joined while they have at most `context` subwords."""
    passage: list[list[int]] = []
    length, follower = 0, None
    for sentence in sentences:
        split = [pieces[word] for word in sentence.tokens]
        size = sum(map(len, split))
        if passage and ((sentence.document, sentence.id) != follower or length + size > context):
            yield passage
            passage, length = [], 0
        passage += split
        length += size
        follower = (sentence.document, sentence.id + 1) if sentence.document else None
    if passage:
        yield passage


def _markers(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The special tokens before and after a text."""
    probe = tokenizer("a", return_special_tokens_mask=True)
    text = [i for i, special in enumerate(probe["special_tokens_mask"]) if not special]
    return probe["input_ids"][: text[0]], probe["input_ids"][text[-1] + 1 :]


def _subwords(words: set[str], tokenizer: Any, limit: int) -> dict[str, list[int]]:
    """Each distinct word is split once, as after a space, and `[SEP]` in a text is text.

    An invisible word has no subwords and stands as the unknown token. A word of more than
    `limit` subwords is represented by its beginning.
    """
    if not words:
        return {}
    encoded = tokenizer(
        [f" {word}" for word in words],
        add_special_tokens=False,
        split_special_tokens=True,
        return_attention_mask=False,
        return_token_type_ids=False,
    )["input_ids"]
    unknown = [tokenizer.unk_token_id or 0]
    return {word: ids[:limit] or unknown for word, ids in zip(words, encoded, strict=True)}


def _cut(offsets: list[int], room: int) -> Iterator[tuple[int, int, int, int]]:
    """Windows as word positions: start, first owned word, end of the owned words, end.

    Where the sentence goes on, an eighth of the room on that side is context only.
    """
    words, context = len(offsets) - 1, room // 8
    first = 0
    while first < words:
        start = first
        while start > 0 and offsets[first] - offsets[start - 1] <= context:
            start -= 1
        end = first
        while end < words and offsets[end + 1] - offsets[start] <= room:
            end += 1
        last = end
        while end < words and last > first + 1 and offsets[end] - offsets[last] < context:
            last -= 1
        yield start, first, last, end
        first = last
