"""The settings of one training run. Free of dependencies, so `training` can import it."""

from dataclasses import dataclass
from typing import Final, Literal

# Raise it when the same data, checkpoint, settings and seed would give other results.
TRAINING_VERSION = 1

Method = Literal["fine-tuning", "feature-extraction"]
FINE_TUNING: Final = "fine-tuning"
FEATURE_EXTRACTION: Final = "feature-extraction"

Device = Literal["auto", "gpu", "cpu"]


@dataclass(frozen=True)
class Settings:
    learning_rate: float
    epochs: int
    batch_size: int = 16
    warmup: float = 0.1  # Share of all steps.
    weight_decay: float = 0.01


DEFAULTS: dict[Method, Settings] = {
    # The recipe that came with BERT.
    FINE_TUNING: Settings(learning_rate=5e-5, epochs=3),
    # A lone linear layer learns next to nothing at BERT's rate, and its epochs cost little.
    FEATURE_EXTRACTION: Settings(learning_rate=1e-2, epochs=15),
}
