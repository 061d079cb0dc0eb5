"""The settings of one training run. Free of dependencies, so `training` can import it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, Literal, Self

# Raise it when the same data, checkpoint, settings and seed would give other results.
TRAINING_VERSION = 1

Method = Literal["fine-tuning", "feature-extraction"]  # What is done with a checkpoint.
Architecture = Literal["crf", "bilstm-crf"]  # The baselines, which start from nothing.
Kind = Method | Architecture
FINE_TUNING: Final = "fine-tuning"
FEATURE_EXTRACTION: Final = "feature-extraction"
CRF: Final = "crf"
BILSTM: Final = "bilstm-crf"

Recipe = Literal["bert", "befund-1"]
Device = Literal["auto", "gpu", "cpu"]

Schedule = Sequence[Mapping[str, float]]  # For each epoch, the settings that differ in it.
SCHEDULED = ("learning_rate", "weight_decay", "layer_decay")  # Those that may.
WHOLE_NUMBERS = ("epochs", "batch_size", "min_steps", "iterations")
NEUTRAL = {"min_steps": 0, "layer_decay": 1, "context": 0}  # The values that turn these off.
MAX_FITTED_EPOCHS = 40  # Bounds the passes over a handful of sentences.


@dataclass(frozen=True)
class Values:
    def in_use(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def value(self, name: str) -> float:
        value: float = (NEUTRAL | self.in_use())[name]
        return value

    def changed(self, changes: Mapping[str, Any]) -> Self:
        return replace(self, **{n: None if v == NEUTRAL.get(n) else v for n, v in changes.items()})

    def fitted(self, sentences: int) -> Self:
        """As training on so many sentences uses them."""
        return self


@dataclass(frozen=True)
class Settings(Values):
    """Those of the loop. What is off is None, and so no part of a result's name."""

    learning_rate: float
    epochs: int
    batch_size: int = 16
    warmup: float = 0.1  # Share of all steps.
    weight_decay: float = 0.01
    min_steps: int | None = None  # A small corpus gets more epochs, to reach these.
    layer_decay: float | None = None  # Each layer's rate, as a share of the rate above it.
    context: int | None = None  # Subwords up to which a document's sentences are read together.

    def fitted(self, sentences: int) -> Self:
        wanted = math.ceil((self.min_steps or 0) / math.ceil(sentences / self.batch_size))
        return replace(
            self, epochs=max(self.epochs, min(wanted, MAX_FITTED_EPOCHS)), min_steps=None
        )


@dataclass(frozen=True)
class CrfSettings(Values):
    l1: float
    l2: float
    iterations: int


_LOOP = {"learning_rate", "epochs", "batch_size", "warmup", "weight_decay", "min_steps"}
APPLICABLE: dict[Kind, set[str]] = {
    FINE_TUNING: _LOOP | {"layer_decay", "context"},
    FEATURE_EXTRACTION: _LOOP,
    BILSTM: _LOOP,
    CRF: {"l1", "l2", "iterations"},
}
