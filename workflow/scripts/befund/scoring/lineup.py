"""Two taggings of one text, which may divide it into other sentences and tokens."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise, zip_longest

from befund.corpus.sentence import Sentence, Span
from befund.errors import BefundError


class _Side:
    """Positions count the characters that are no spaces."""

    def __init__(self, sentences: list[Sentence]) -> None:
        self.sentences = sentences
        words = ["".join(token.split()) for sentence in sentences for token in sentence.tokens]
        self.text = "".join(words)
        self.edges = list(accumulate(map(len, words), initial=0))  # Of the tokens.
        self.firsts = list(accumulate((len(s.tokens) for s in sentences), initial=0))

    def spans(self, piece_at: dict[int, int]) -> Iterator[Span]:
        for sentence, first in zip(self.sentences, self.firsts, strict=False):
            for start, end, label in sentence.spans:
                begins, ends = self.edges[first + start], self.edges[first + end]
                yield Span(piece_at[begins], piece_at[ends], label)

    def place(self, position: int) -> str:
        token = bisect_right(self.edges, position) - 1
        number = bisect_right(self.firsts, token) - 1
        if number == len(self.sentences):
            return f"its end, after sentence {number}"
        sentence, at = self.sentences[number], token - self.firsts[number]
        within = f"line {sentence.line + at}" if sentence.line else sentence.source
        origin = ", ".join(filter(None, [sentence.file, within]))
        return f"sentence {number + 1}, token {at + 1}" + f" ({origin})" * bool(origin)


def line_up(
    gold: list[Sentence], predicted: list[Sentence]
) -> tuple[list[Sentence], list[list[Span]]]:
    """Both sides' spans by gold sentence; those that a predicted span crosses count as one.

    Spans count through the whole text, in the pieces that either side's tokens divide it into.
    """
    wanted, found = _Side(gold), _Side(predicted)
    if wanted.text != found.text:
        at = next(i for i, (a, b) in enumerate(zip_longest(wanted.text, found.text)) if a != b)
        raise BefundError(
            f"the texts first differ: the gold standard at {wanted.place(at)}, "
            f"the prediction at {found.place(at)}"
        )
    piece_at = {edge: piece for piece, edge in enumerate(sorted({*wanted.edges, *found.edges}))}
    starts = [piece_at[wanted.edges[first]] for first in wanted.firsts]
    sides = [list(side.spans(piece_at)) for side in (wanted, found)]
    crossed = {
        number
        for span in sides[1]
        for number in range(bisect_right(starts, span.start), bisect_right(starts, span.end - 1))
    }
    units = [number for number in range(len(gold)) if number not in crossed]
    bounds = [*(starts[number] for number in units), len(piece_at)]
    first, second = (
        [spans[a:b] for a, b in pairwise(bisect_right(spans, (at,)) for at in bounds)]
        for spans in sides
    )
    return [gold[n]._replace(spans=spans) for n, spans in zip(units, first, strict=True)], second
