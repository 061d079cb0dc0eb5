"""Domain-adaptive pre-training: a masked language model on whole words."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from befund.corpus.sentence import Parts
from befund.training.checkpoint import load_language_model, save_checkpoint, window_of
from befund.training.depth import depths
from befund.training.device import Hardware
from befund.training.dropout import speed_up_dropout
from befund.training.encoding import encode, padded
from befund.training.indexing import Indices, bounds_of, lengths_of, members, ranges
from befund.training.learner import Learner

# As BERT was pretrained: of the chosen words' subwords, most are masked and some swapped.
CHOSEN, MASKED, SWAPPED = 0.15, 0.8, 0.1
VALIDATION_WINDOWS = 16  # Per forward pass.


class Masker(Learner):
    def __init__(
        self, checkpoint: Path, parts: Parts, hardware: Hardware, context: int | None
    ) -> None:
        super().__init__(parts, hardware)
        model: Any
        model, self.tokenizer = load_language_model(checkpoint)
        self.model = model
        self.windows = {
            part: encode(sentences, self.tokenizer, window_of(model), context or 0)
            for part, sentences in parts.items()
        }
        self.word_bounds = {part: windows.word_bounds for part, windows in self.windows.items()}
        speed_up_dropout(model)
        self.to(hardware.device)

    def begin(self) -> None:
        """Its head is pretrained too."""

    def depths(self) -> dict[Tensor, int]:
        return depths(self.model)

    def loss(self, examples: Indices) -> Tensor:
        # Seeded from torch's generator, which a saved run restores.
        chance = np.random.default_rng(int(torch.randint(2**62, ())))
        return nn.functional.cross_entropy(*self.guess("train", examples, chance))

    @torch.no_grad()
    def validate(self) -> float:
        """The share of hidden subwords that it gets right, always under the same masks."""
        self.eval()
        chance, examples = np.random.default_rng(0), len(self.word_bounds["validation"]) - 1
        hits = []
        for first in range(0, examples, VALIDATION_WINDOWS):
            batch = np.arange(first, min(first + VALIDATION_WINDOWS, examples))
            logits, truth = self.guess("validation", batch, chance)
            hits.append(logits.argmax(1) == truth)
        return torch.cat(hits).float().mean().item()

    def mask(
        self, part: str, examples: Indices, chance: np.random.Generator
    ) -> tuple[Indices, Indices, Indices]:
        """The windows' ids end to end with words hidden, where those lie, and what they were."""
        windows = self.windows[part]
        ids = windows.ids[members(windows.id_bounds, examples)]
        words = members(windows.word_bounds, examples)
        firsts = bounds_of(lengths_of(windows.id_bounds, examples))[:-1]
        starts = np.repeat(firsts, lengths_of(windows.word_bounds, examples))
        starts += windows.word_starts[words]
        chosen = chance.choice(len(words), max(1, round(CHOSEN * len(words))), replace=False)
        places = ranges(starts[chosen], windows.word_lengths[words[chosen]])
        truth, fate = ids[places], chance.random(len(places))
        swapped = places[fate > 1 - SWAPPED]
        ids[places[fate < MASKED]] = self.tokenizer.mask_token_id
        ids[swapped] = chance.integers(self.tokenizer.vocab_size, size=len(swapped))
        return ids, places, truth

    def guess(
        self, part: str, examples: Indices, chance: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        ids, places, truth = self.mask(part, examples, chance)
        lengths = lengths_of(self.windows[part].id_bounds, examples)
        rows, real = padded(ids, lengths, self.tokenizer)
        hidden = self.tensor(np.flatnonzero(real)[places])

        def only_hidden(_: nn.Module, __: object, output: Any) -> None:
            """The head, a fifth of BERT's work and most of XLM-R's, reads nothing else."""
            output.last_hidden_state = output.last_hidden_state.flatten(0, 1)[None, hidden]

        with self.model.base_model.register_forward_hook(only_hidden), self.hardware.autocast():
            output = self.model(input_ids=self.tensor(rows), attention_mask=self.tensor(real))
        return output.logits[0].float(), self.tensor(truth)

    def save(self, folder: Path) -> None:
        save_checkpoint(folder, self.model, self.tokenizer)
