"""Word vectors from a text file, as word2vec, fastText and GloVe write them."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from befund.errors import BefundError

Vectors = dict[str, NDArray[np.float32]]

LONGEST_LINE = 10**6  # Bytes.


def read_vectors(path: Path, words: Collection[str]) -> Vectors:
    """Those of `words`, each as written or else in lower case. Other lines are not parsed."""
    wanted = {form.encode() for word in words for form in (word, word.lower())}
    found: Vectors = {}
    width = 0
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
            word, *rest = line.removeprefix(b"\xef\xbb\xbf").split(None, 1) or [b""]
            heading = number == 1 and len(line.split()) == 2  # The count and the width.
            if heading or not word or (width and word not in wanted):
                continue
            vector = _numbers(b"".join(rest))
            if vector is None and width and len(line.split()) > width + 1:
                continue  # A phrase that begins with this word.
            if vector is None or len(vector) != (width := width or len(vector)):
                raise BefundError(
                    f"{path}, line {number}: should be a word and {width or 'its'} numbers; "
                    "word vectors must be unpacked UTF-8 text, such as fastText's .vec"
                )
            if word in wanted:
                found.setdefault(word.decode(), vector)
    known = {word: word if word in found else word.lower() for word in sorted(words)}
    if vectors := {word: found[form] for word, form in known.items() if form in found}:
        return vectors
    raise BefundError(f"{path}: holds a vector for no word of the corpus")


def _numbers(text: bytes) -> NDArray[np.float32] | None:
    try:
        vector = np.array(list(map(float, text.split())), np.float32)
    except ValueError:
        return None
    return vector if len(vector) and np.isfinite(vector).all() else None
