"""A document to sentences of tokens. Both give way to the entities, so that none is lost."""

import re
import sys
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from befund.corpus.document import Document
from befund.corpus.options import Sentences
from befund.corpus.sentence import Extent, Link, Mention, Sentence

WORD = re.compile(r"[^\s\ufeff]+")
LINE_BREAK = re.compile(r"[\n\r\f\u2028\u2029]+")
JOINED = "sentences joined for an entity"
LONGEST_DIVIDED_WORD = 100  # spaCy's time grows with the square of a word's length.


def tidy(document: Document, notes: Counter[str]) -> None:
    """Trims the entities' spaces, and drops those without a label or a word."""
    kept = []
    for entity in document.entities:
        entity.label = unicodedata.normalize("NFC", entity.label or "").strip()
        words = (list(WORD.finditer(document.text, *piece)) for piece in sorted(entity.pieces))
        entity.pieces = [(found[0].start(), found[-1].end()) for found in words if found]
        if not entity.label:
            notes["dropped: span without a label"] += 1
        elif not entity.pieces:
            notes["dropped: span without text"] += 1
        else:
            kept.append(entity)
    document.entities = kept
    alive = set(map(id, kept))
    document.relations = [
        link for link in document.relations if {id(link.first), id(link.second)} <= alive
    ]


def segment(document: Document, how: Sentences, notes: Counter[str]) -> list[Sentence]:
    """Sentences with `mentions`, and no `spans` yet. Sets the document's own to match."""
    text = document.text
    pieces = [piece for entity in document.entities for piece in entity.pieces]
    whole = list(_tokens(document))
    tokens = list(_cut(text, whole, sorted({at for piece in pieces for at in piece})))
    notes["tokens cut at an entity's edge"] += len(tokens) - len(whole)
    starts = [start for start, _ in tokens]
    breaks = {0, len(tokens)} | {bisect_left(starts, at) for at in _breaks(document, whole, how)}

    number = {id(entity): i for i, entity in enumerate(document.entities)}
    links: dict[int, list[Link]] = {}
    for _, first, second in document.relations:
        for one, other in ((first, second), (second, first)):
            links.setdefault(id(one), []).append(Link(number[id(other)], other.label or ""))
    mentions = sorted(
        Mention(
            *(bisect_left(starts, start), bisect_left(starts, end), entity.label or ""),
            *(number[id(entity)], links.get(id(entity), [])),
        )
        for entity in document.entities
        for start, end in entity.pieces
    )
    notes["discontinuous entities, each piece kept"] += sum(
        len(entity.pieces) > 1 for entity in document.entities
    )
    ordered = sorted(breaks)
    crossed = {
        at
        for mention in mentions
        for at in ordered[bisect_right(ordered, mention.start) : bisect_left(ordered, mention.end)]
    }
    notes[JOINED] += len(crossed)

    sentences, firsts = [], [mention.start for mention in mentions]
    for a, b in pairwise(sorted(breaks - crossed)):
        inside = mentions[bisect_left(firsts, a) : bisect_left(firsts, b)]
        words = [sys.intern(unicodedata.normalize("NFC", text[x:y])) for x, y in tokens[a:b]]
        moved = [m._replace(start=m.start - a, end=m.end - a) for m in inside]
        sentences.append(Sentence(0, words, [], offsets=tokens[a:b], mentions=moved))
    document.sentences = [(s.offsets[0][0], s.offsets[-1][1]) for s in sentences if s.offsets]
    document.tokens = []
    return sentences


def _tokens(document: Document) -> Iterator[Extent]:
    """The file's own tokens, and spaCy's for any text that those leave out."""
    text, at = document.text, 0
    for start, end in [*sorted(document.tokens), (len(text), len(text))]:
        start, end = min(start, len(text)), min(end, len(text))
        for word in WORD.finditer(text, at, start):
            first = word.start()
            for a, b in _divide(word[0]):
                yield first + a, first + b
        at = max(at, start)
        if at < end:
            yield at, end
            at = end


@lru_cache(maxsize=2**19)
def _divide(word: str) -> tuple[Extent, ...]:
    if word.isalpha() or len(word) == 1 or len(word) > LONGEST_DIVIDED_WORD:
        return ((0, len(word)),)
    return tuple((token.idx, token.idx + len(token)) for token in _german()(word))


@cache
def _german() -> Callable[[str], Any]:
    from spacy.lang.de import German  # Rules only: it needs no model.

    tokenizer: Callable[[str], Any] = German().tokenizer
    return tokenizer


def _cut(text: str, tokens: list[Extent], edges: list[int]) -> Iterator[Extent]:
    for start, end in tokens:
        inside = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        if not inside:
            yield start, end
        else:
            parts = pairwise([start, *inside, end])
            yield from ((a, b) for a, b in parts if WORD.search(text, a, b))


def _breaks(document: Document, tokens: list[Extent], how: Sentences) -> Iterator[int]:
    """The file's own sentences; or else lines, divided after a full stop before a capital."""
    text = document.text
    if document.sentences and how == "auto":
        yield from (at for extent in document.sentences for at in extent)
        return
    yield from (match.start() for match in LINE_BREAK.finditer(text))
    if how == "auto":
        for (a, b), (start, _) in pairwise(tokens):
            if b - a == 1 and text[a] in ".!?" and start > b and text[start].isupper():
                yield start
