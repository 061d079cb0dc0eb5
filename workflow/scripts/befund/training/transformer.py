"""A pretrained transformer under the head."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from befund.corpus.sentence import Parts, Sentence
from befund.training.checkpoint import (
    first_position,
    head_name,
    load_checkpoint,
    save_checkpoint,
    window_of,
)
from befund.training.depth import depths
from befund.training.device import Hardware
from befund.training.dropout import speed_up_dropout
from befund.training.encoding import Windows, encode, padded
from befund.training.indexing import Indices, bounds_of, lengths_of, members, ranges
from befund.training.packing import ATTENTION, after_last_attention, can_pack, pack
from befund.training.precision import round_linears
from befund.training.progress import Progress
from befund.training.tagger import Tagger
from befund.training.vocabulary import UsedRows

PREDICTION_SUBWORDS = 2048  # Per forward pass.


class TransformerTagger(Tagger):
    def __init__(
        self,
        checkpoint: Path,
        parts: Parts,
        hardware: Hardware,
        labels: list[str] | None = None,
        context: int | None = None,
    ) -> None:
        super().__init__(parts, hardware, labels)
        model: Any
        model, self.tokenizer = load_checkpoint(checkpoint, self.tagset.names)
        self.model = model
        self.tokenizer.model_max_length = window_of(model)
        if parts:  # Without any, it is a trained model, which reads as it was trained to.
            model.config.befund_context = context or None
        self.windows: dict[str, Windows] = {}
        self.word_bounds = {}
        for part, sentences in parts.items():
            self.read(part, sentences)

        # Without its last layer, the model returns what that layer would read.
        self._head_name = head_name(model)
        self.head = self.model.get_submodule(self._head_name)
        model.set_submodule(self._head_name, nn.Identity())
        self.packed = can_pack(model.config)
        if self.packed:
            model.set_attn_implementation(ATTENTION)
            speed_up_dropout(model)
            if hardware.bf16 and hardware.device.type == "cpu":
                round_linears(model)
        if self.packed and parts:
            used = np.concatenate([windows.ids for windows in self.windows.values()])
            model.set_input_embeddings(UsedRows(self.model.get_input_embeddings(), used))
        self.to(hardware.device)

    def read(self, part: str, sentences: list[Sentence]) -> None:
        context = getattr(self.model.config, "befund_context", None) or 0
        self.windows[part] = encode(sentences, self.tokenizer, window_of(self.model), context)
        self.parts[part], self.word_bounds[part] = sentences, self.windows[part].word_bounds

    def depths(self) -> dict[Tensor, int]:
        return depths(self.model)

    def word_vectors(self, part: str, examples: Indices) -> Tensor:
        windows = self.windows[part]
        ids = windows.ids[members(windows.id_bounds, examples)]
        lengths = lengths_of(windows.id_bounds, examples)
        starts = bounds_of(lengths)[:-1] if self.packed else np.arange(len(lengths)) * lengths.max()
        words = np.repeat(starts, lengths_of(windows.word_bounds, examples))
        words += windows.word_starts[members(windows.word_bounds, examples)]
        forward = self._packed if self.packed else self._padded
        with self.hardware.autocast():
            return forward(ids, lengths, self.tensor(words)).float()

    def _packed(self, ids: Indices, lengths: Indices, words: Tensor) -> Tensor:
        positions = ranges(np.full_like(lengths, first_position(self.model)), lengths)
        with after_last_attention(self.model).register_forward_pre_hook(
            lambda _, inputs: tuple(states.index_select(1, words) for states in inputs)
        ):
            hidden: Tensor = self.model(
                input_ids=self.tensor(ids[None]),
                position_ids=self.tensor(positions[None]),
                packing=pack(lengths, self.hardware.device),
            ).logits
        return hidden[0]

    def _padded(self, ids: Indices, lengths: Indices, words: Tensor) -> Tensor:
        rows, real = map(self.tensor, padded(ids, lengths, self.tokenizer))
        hidden: Tensor = self.model(input_ids=rows, attention_mask=real).logits
        return hidden.flatten(0, 1)[words]

    def all_word_vectors(self, part: str) -> Iterator[tuple[Indices, Tensor]]:
        windows = self.windows[part]
        lengths = np.diff(windows.id_bounds)
        order = np.argsort(lengths, kind="stable")
        batch = lengths[order].cumsum() // PREDICTION_SUBWORDS
        batches = [b for b in np.split(order, np.flatnonzero(np.diff(batch)) + 1) if len(b)]
        progress = Progress(len(batches))
        for examples in batches:
            yield members(windows.word_bounds, examples), self.word_vectors(part, examples)
            progress.advance(f"reading {part}")

    def save(self, folder: Path, head: nn.Linear | None = None) -> None:
        """With `head` in place of this one's."""
        embedding = self.model.get_input_embeddings()
        try:
            self.model.set_submodule(self._head_name, head or self.head)
            if isinstance(embedding, UsedRows):
                self.model.set_input_embeddings(embedding.restored())
            save_checkpoint(folder, self.model, self.tokenizer)
        finally:
            self.model.set_submodule(self._head_name, nn.Identity())
            self.model.set_input_embeddings(embedding)

    @torch.no_grad()
    def features(self) -> dict[str, Tensor]:
        """Per part, a vector for each word, without dropout."""
        self.eval()
        features = {}
        for part, bounds in self.word_bounds.items():
            features[part] = torch.empty(int(bounds[-1]), self.head.in_features)
            for words, vectors in self.all_word_vectors(part):
                features[part][words] = vectors.cpu()
        return features
