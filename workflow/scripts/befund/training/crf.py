"""The feature CRF: a baseline that CRFsuite trains, outside the loop."""

import re
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from time import perf_counter

import numpy as np
import pycrfsuite

from befund.corpus.sentence import Parts, Sentence, Span
from befund.corpus.tags import OUTSIDE, parse_tag, to_iob2, to_spans
from befund.files import atomic, scratch_beside
from befund.scoring.strict import micro_f1
from befund.study.settings import CrfSettings
from befund.training.curve import Epoch
from befund.training.device import CPU_FP32
from befund.training.vectors import Vectors

FILE = "model.crfsuite"
CLUSTERS = (32, 128, 512)  # A CRF weighs a word's clusters, as it could its vector's numbers.
MOST_CLUSTERED = 20_000  # Words that place the clusters.


class Crf:
    hardware = CPU_FP32

    def __init__(self, parts: Parts, vectors: Vectors, seed: int, folder: Path) -> None:
        """A model holds corpus words, so even the scratch file stays in `folder`."""
        self.parts, self._folder = parts, folder
        self._clusters = _clusters(vectors, parts["train"], seed) if vectors else {}
        self._describe = cache(self._describe_word)
        self._trainer = pycrfsuite.Trainer("lbfgs", verbose=False)
        for s in parts["train"]:
            self._trainer.append(self.features(s), to_iob2(s.spans, len(s.tokens)))
        self._tagger = pycrfsuite.Tagger()

    def train(self, settings: CrfSettings) -> Iterator[Epoch]:
        """All iterations count as one epoch."""
        start = perf_counter()
        self._trainer.set_params(
            {"c1": settings.l1, "c2": settings.l2, "max_iterations": settings.iterations}
            | {"feature.possible_transitions": True}
        )
        with scratch_beside(self._folder / FILE, private=True) as scratch:
            self._trainer.train(str(scratch))
            self._model = scratch.read_bytes()
        self._tagger.open_inmemory(self._model)
        last = self._trainer.logparser.last_iteration or {"num": 0, "loss": 0.0}
        loss = last["loss"] / sum(len(sentence.tokens) for sentence in self.parts["train"])
        f1 = micro_f1(self.parts["validation"], self.predict("validation"))
        yield Epoch(1, last["num"], perf_counter() - start, loss, f1)

    def predict(self, part: str) -> list[list[Span]]:
        tags = (self._tagger.tag(self.features(sentence)) for sentence in self.parts[part])
        return [to_spans([parse_tag(tag) or OUTSIDE for tag in row])[0] for row in tags]

    def save(self, folder: Path) -> None:
        with atomic(folder, private=True, folder=True) as scratch:
            (scratch / FILE).touch(0o600)
            (scratch / FILE).write_bytes(self._model)

    def features(self, sentence: Sentence) -> list[list[str]]:
        """A word's own, and the coarser ones of the two words on either side."""
        described = list(map(self._describe, sentence.tokens))
        coarse = [
            [*shown, *([f"pos={sentence.pos[i]}"] if sentence.pos else [])]
            for i, (shown, _) in enumerate(described)
        ]
        around = [["edge"]] * 2 + coarse + [["edge"]] * 2
        return [
            [*own, *(f"{far - 2}{name}" for far in range(5) for name in around[i + far])]
            for i, (_, own) in enumerate(described)
        ]

    def _describe_word(self, word: str) -> tuple[list[str], list[str]]:
        """What its neighbours see of it, and what only it has."""
        shape = "".join("A" if c.isupper() else "a" if c.isalpha() else c for c in word)
        shape, lower = re.sub(r"\d", "0", shape), word.lower()
        clusters = self._clusters.get(word, [])
        shown = [f"word={lower}", f"end={lower[-3:]}", "shape=" + re.sub(r"(.)\1+", r"\1", shape)]
        own = ["bias", f"form={shape[:12]}", *clusters]
        own += [f"{n}<{lower[:n]}" for n in range(2, 6)] + [f"{n}>{lower[-n:]}" for n in (2, 4, 5)]
        own += [f"in={lower[i : i + 4]}" for i in range(1, min(len(lower) - 4, 40))]  # Compounds.
        return shown + clusters[1:2], own


def _clusters(vectors: Vectors, train: list[Sentence], seed: int) -> dict[str, list[str]]:
    """Placed by the words of the train part alone."""
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize

    seen = {word for sentence in train for word in sentence.tokens}
    points = normalize(np.stack(list(vectors.values())))
    placing = np.random.RandomState(seed).permutation(points[[word in seen for word in vectors]])
    found: dict[str, list[str]] = {word: [] for word in vectors}
    for count in CLUSTERS if len(placing) else ():
        with warnings.catch_warnings(action="ignore"):  # Words in two cases share a point.
            means = KMeans(min(count, len(placing)), random_state=seed)
            numbers = means.fit(placing[:MOST_CLUSTERED]).predict(points)
        for names, number in zip(found.values(), numbers, strict=True):
            names.append(f"cluster{count}={number}")
    return found
