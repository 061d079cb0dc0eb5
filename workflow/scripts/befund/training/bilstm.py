"""The BiLSTM-CRF baseline, after Lample et al. (2016) and Ma and Hovy (2016)."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_sequence, unpack_sequence

from befund.corpus.sentence import Parts, Span
from befund.training.device import CPU_FP32
from befund.training.dropout import Dropout
from befund.training.indexing import Indices, bounds_of, lengths_of, members
from befund.training.tagger import Tagger
from befund.training.vectors import Vectors

WORD, LETTER, FILTERS, HIDDEN = 100, 32, 128, 200  # Widths.
LETTERS_AT_EACH_END = 14  # Of a longer word, the middle is not read.
UNKNOWN = 0
IMPOSSIBLE = -1e4  # A score that is as good as minus infinity, and keeps gradients finite.
PREDICTION_SENTENCES = 256


class BilstmTagger(Tagger):
    """A word is a learnt vector, a convolution over its letters, and its given vector if any.

    Always on the CPU: its many small steps would leave a GPU idle.
    """

    def __init__(self, parts: Parts, vectors: Vectors) -> None:
        super().__init__(parts, CPU_FP32)
        self.word_bounds = {p: bounds_of([len(s.tokens) for s in parts[p]]) for p in parts}
        forms: dict[str, int] = {}
        self.forms = {
            part: np.array([forms.setdefault(w, len(forms)) for s in sentences for w in s.tokens])
            for part, sentences in parts.items()
        }
        seen = Counter(word for sentence in parts["train"] for word in sentence.tokens)
        counts = Counter(word.lower() for word in seen.elements())
        words = {word: i for i, word in enumerate(counts, 1)}
        letters = {letter: i for i, letter in enumerate(sorted(set("".join(seen))), 2)}
        self.word_of = np.array([words.get(form.lower(), UNKNOWN) for form in forms])
        # Rare words often stand as the unknown one, which so is learnt too.
        self.hidden_share = np.array([1 / (1 + counts[form.lower()] ** 2) for form in forms], "f")

        spellings = np.zeros((len(forms), 2 * LETTERS_AT_EACH_END), int)
        for row, form in zip(spellings, forms, strict=True):
            read = form[:LETTERS_AT_EACH_END] + form[LETTERS_AT_EACH_END:][-LETTERS_AT_EACH_END:]
            row[: len(read)] = [letters.get(letter, 1) for letter in read]
        known = [vector for word, vector in vectors.items() if word in seen]
        none = np.zeros_like(known[0]) if known else np.zeros(0, "f")
        given = np.stack([vectors.get(form, none) if known else none for form in forms])
        given /= (np.std(known) if known else 0) or 1
        self.spellings, self.given = self.tensor(spellings), self.tensor(given)
        self.legal = self.tensor(self.tagset.legal)

        tags = len(self.tagset.names)
        self.words = nn.Embedding(len(words) + 1, WORD)
        self.letters = nn.Embedding(len(letters) + 2, LETTER, padding_idx=0)
        self.filters = nn.Conv1d(LETTER, FILTERS, 4, padding=2)
        self.lstm = nn.LSTM(WORD + FILTERS + len(none), HIDDEN, bidirectional=True)
        self.dropout = Dropout(0.5)
        self.head = nn.Linear(2 * HIDDEN, tags)
        self.transitions = nn.Parameter(torch.zeros(tags, tags))

    def begin(self) -> None:
        super().begin()
        for module in (self.letters, self.filters, self.lstm):
            module.reset_parameters()
        nn.init.normal_(self.words.weight, std=0.1)
        nn.init.zeros_(self.transitions)

    def word_vectors(self, part: str, examples: Indices) -> Tensor:
        bounds = self.word_bounds[part]
        forms = self.forms[part][members(bounds, examples)]
        words = self.word_of[forms]
        if self.training:
            words = np.where(
                torch.rand(len(forms)).numpy() < self.hidden_share[forms], UNKNOWN, words
            )
        distinct, places = map(self.tensor, np.unique(forms, return_inverse=True))
        spelt = self.filters(self.letters(self.spellings[distinct]).transpose(1, 2)).amax(2)
        fixed = torch.cat([spelt, self.given[distinct]], 1)
        inputs = torch.cat([self.words(self.tensor(words)), fixed.index_select(0, places)], 1)
        rows = self.dropout(inputs).split(lengths_of(bounds, examples).tolist())
        states, _ = self.lstm(pack_sequence(rows, enforce_sorted=False))
        vectors: Tensor = self.dropout(torch.cat(unpack_sequence(states)))
        return vectors

    def all_word_vectors(self, part: str) -> Iterator[tuple[Indices, Tensor]]:
        order = np.argsort(np.diff(self.word_bounds[part]), kind="stable")
        for first in range(0, len(order), PREDICTION_SENTENCES):
            examples = order[first : first + PREDICTION_SENTENCES]
            yield members(self.word_bounds[part], examples), self.word_vectors(part, examples)

    def loss(self, examples: Indices) -> Tensor:
        """The right tag sequences' share of all legal ones, as a negative logarithm."""
        bounds, (targets, right) = self.word_bounds["train"], self.targets
        logits: Tensor = self.head(self.word_vectors("train", examples))
        allowed = logits.where(self.tensor(right[targets[members(bounds, examples)]]), IMPOSSIBLE)
        lengths = lengths_of(bounds, examples).tolist()
        totals = self._log_totals(torch.stack([logits, allowed], 1), lengths).sum(0)
        return (totals[0] - totals[1]) / len(logits)

    def _log_totals(self, scores: Tensor, lengths: list[int]) -> Tensor:
        """The forward algorithm, from [words, 2, tags] to [sentences, 2]."""
        first, *others = pad_sequence(list(torch.split(scores, lengths)))
        ends = self.tensor(np.array(lengths))[:, None, None]
        steps = self.transitions.where(self.legal, IMPOSSIBLE)
        total: Tensor = first.where(self.legal[0], IMPOSSIBLE)  # It begins as after an O.
        for position, word in enumerate(others, 1):
            total = ((total[..., None] + steps).logsumexp(-2) + word).where(position < ends, total)
        return total.logsumexp(-1)

    def predict(self, part: str) -> list[list[Span]]:
        transitions = self.transitions.detach().numpy()
        return self.tagset.decode(self.logits(part).numpy(), self.parts[part], transitions)
