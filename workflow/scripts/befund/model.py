"""befund's Python interface: `Model(folder).tag(text)`."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from befund.corpus.plain import sentences_of
from befund.corpus.sentence import Sentence
from befund.prediction.folder import find_model
from befund.prediction.texts import Entity, Tagged, Text
from befund.study.settings import Device
from befund.training.device import choose_hardware
from befund.training.transformer import TransformerTagger

# Texts are tagged together up to these, so that batches are full and memory stays flat.
CHUNK_WORDS, CHUNK_TEXTS = 50_000, 10_000
PART = "input"


class Model:
    def __init__(self, folder: str | PathLike[str], device: Device = "auto") -> None:
        """`folder` is one that `befund export` or `befund train` wrote, or a run's."""
        found, self.labels = find_model(Path(folder).expanduser())
        self._tagger = TransformerTagger(found, {}, choose_hardware(device), self.labels)

    def tag(self, text: str) -> list[Entity]:
        [entities] = self.tag_many([text])
        return entities

    def tag_many(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """Faster than `tag` on each."""
        if isinstance(texts, str):
            raise TypeError("tag_many takes several texts; for one, call tag")
        named = (Text(PART, text, sentences_of(PART, text)) for text in texts)
        return (tagged.entities for tagged in self.tag_texts(named))

    def tag_texts(self, texts: Iterable[Text]) -> Iterator[Tagged]:
        chunk: list[Text] = []
        words = 0
        for text in texts:
            chunk.append(text)
            words += sum(len(sentence.tokens) for sentence in text.sentences)
            if words >= CHUNK_WORDS or len(chunk) >= CHUNK_TEXTS:
                yield from self._tag_chunk(chunk)
                chunk, words = [], 0
        yield from self._tag_chunk(chunk)

    def _tag_chunk(self, texts: list[Text]) -> Iterator[Tagged]:
        found = self._predict([sentence for text in texts for sentence in text.sentences])
        for name, text, sentences in texts:
            tagged = Tagged(name, text, [], [])
            for _, (sentence, confidences) in zip(sentences, found, strict=False):
                assert sentence.offsets
                tagged.sentences.append(sentence)
                for span, confidence in zip(sentence.spans, confidences, strict=True):
                    start, end = sentence.offsets[span.start][0], sentence.offsets[span.end - 1][1]
                    tagged.entities.append(
                        Entity(start, end, span.label, text[start:end], confidence)
                    )
            yield tagged

    def _predict(self, sentences: list[Sentence]) -> Iterator[tuple[Sentence, list[float]]]:
        self._tagger.read(PART, sentences)
        logits, tagset = self._tagger.logits(PART), self._tagger.tagset
        predicted = [
            sentence._replace(spans=spans, mentions=None, annotated=None)
            for sentence, spans in zip(
                sentences, tagset.decode(logits.numpy(), sentences), strict=True
            )
        ]
        tags, _ = tagset.encode(predicted)
        chances, first = logits.softmax(1).numpy()[np.arange(len(tags)), tags], 0
        for sentence in predicted:
            own, first = chances[first:], first + len(sentence.tokens)
            yield sentence, [float(own[span.start : span.end].min()) for span in sentence.spans]
