"""Finds a corpus's sentences in other text, whatever their case, tokens and sentence breaks."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

from befund.corpus.sentence import Sentence

# In letters and digits. A sentence under the shorter length counts only as a whole sentence.
SHORTEST, LONG_ENOUGH = 10, 40
NO_LETTER = re.compile(r"[\W_]+")


class Copies:
    """A copy is a sought sentence, or any long enough stretch of one."""

    def __init__(self, sought: Iterable[Sentence]) -> None:
        self._short: set[str] = set()
        self._by_beginning: dict[str, set[str]] = {}
        for sentence in sought:
            letters, starts = _letters(sentence)
            if len(letters) < SHORTEST:
                self._short.add(letters)
                continue
            for start in [0, *(at for at in starts if at + LONG_ENOUGH <= len(letters))]:
                stretch = letters[start : start + LONG_ENOUGH]
                self._by_beginning.setdefault(stretch[:SHORTEST], set()).add(stretch)

    def within(self, document: list[Sentence]) -> list[bool]:
        """For each of a text's sentences, whether it holds any part of a copy."""
        sentences = list(map(_letters, document))
        bounds = list(accumulate((len(letters) for letters, _ in sentences), initial=0))
        text = "".join(letters for letters, _ in sentences)
        found = [letters in self._short for letters, _ in sentences]
        for first, (_, starts) in zip(bounds, sentences, strict=False):
            for at in (first + start for start in starts):
                for stretch in self._by_beginning.get(text[at : at + SHORTEST], ()):
                    if text.startswith(stretch, at):
                        a, b = bisect_right(bounds, at) - 1, bisect_left(bounds, at + len(stretch))
                        found[a:b] = [True] * (b - a)
        return found


def _letters(sentence: Sentence) -> tuple[str, list[int]]:
    """And where each run of them begins."""
    runs = NO_LETTER.split(" ".join(sentence.tokens).casefold())
    return "".join(runs), list(accumulate(map(len, runs[:-1]), initial=0))
