"""A text before and after tagging."""

from typing import NamedTuple

from befund.corpus.sentence import Sentence


class Entity(NamedTuple):
    start: int  # In characters; the end is exclusive.
    end: int
    label: str
    text: str
    confidence: float  # The lowest probability among its words' tags.


class Text(NamedTuple):
    name: str
    text: str
    sentences: list[Sentence]  # Their offsets count in `text`.

    def renamed(self, name: str) -> "Text":
        sentences = [s._replace(document=s.document and name) for s in self.sentences]
        return Text(name, self.text, sentences)


class Tagged(NamedTuple):
    name: str
    text: str
    sentences: list[Sentence]  # With the predicted spans.
    entities: list[Entity]
