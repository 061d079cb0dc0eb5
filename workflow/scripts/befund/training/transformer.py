"""A pretrained transformer under the head."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from befund.files import atomic
from befund.training.checkpoint import head_name, load_checkpoint
from befund.training.device import Hardware
from befund.training.dropout import speed_up_dropout
from befund.training.encoding import MAX_WINDOW, encode
from befund.training.indexing import Indices, bounds_of, lengths_of, members, ranges
from befund.training.memory import release_freed_memory
from befund.training.packing import ATTENTION, after_last_attention, can_pack, pack
from befund.training.precision import round_linears
from befund.training.progress import Progress
from befund.training.tagger import Parts, Tagger
from befund.training.vocabulary import UsedRows

PREDICTION_SUBWORDS = 2048  # Per forward pass.


class TransformerTagger(Tagger):
    def __init__(
        self, checkpoint: Path, parts: Parts, hardware: Hardware, labels: list[str] | None = None
    ) -> None:
        super().__init__(parts, hardware, labels)
        model: Any
        model, self.tokenizer = load_checkpoint(checkpoint, self.tagset.names)
        self.model = model
        # RoBERTa and its kin count positions from after the padding id.
        embeddings = getattr(model.base_model, "embeddings", None)
        self.first_position = getattr(embeddings, "padding_idx", -1) + 1
        positions = getattr(model.config, "max_position_embeddings", 0)
        window = min(MAX_WINDOW, positions - self.first_position) if positions > 0 else MAX_WINDOW
        self.tokenizer.model_max_length = window
        self.windows = {
            part: encode([sentence.tokens for sentence in sentences], self.tokenizer, window)
            for part, sentences in parts.items()
        }
        self.word_bounds = {part: windows.word_bounds for part, windows in self.windows.items()}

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
            used = np.concatenate([windows.ids for windows in self.windows.values()])
            model.set_input_embeddings(UsedRows(self.model.get_input_embeddings(), used))
        self.to(hardware.device)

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
        positions = ranges(np.full_like(lengths, self.first_position), lengths)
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
        real = np.arange(lengths.max()) < lengths[:, None]
        padded = np.full(real.shape, self.tokenizer.pad_token_id or 0)
        padded[real] = ids
        hidden: Tensor = self.model(
            input_ids=self.tensor(padded), attention_mask=self.tensor(real * 1)
        ).logits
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
        """Write a folder that plain transformers loads, with `head` in place of this one's."""
        release_freed_memory()  # The optimizer's.
        embedding = self.model.get_input_embeddings()
        try:
            self.model.set_submodule(self._head_name, head or self.head)
            if isinstance(embedding, UsedRows):
                self.model.set_input_embeddings(embedding.restored())
            with atomic(folder, private=True, folder=True) as scratch:
                self.model.save_pretrained(scratch)
                self.tokenizer.save_pretrained(scratch)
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
