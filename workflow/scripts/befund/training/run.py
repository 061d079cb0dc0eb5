"""A final run: train, go back to the best epoch, predict, and describe what was done."""

import logging
import platform
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from time import perf_counter
from typing import Any

from befund import __version__
from befund.corpus.sentence import Sentence
from befund.scoring.strict import score
from befund.study.settings import TRAINING_VERSION, Settings
from befund.training.loop import Diverged, Epoch, train
from befund.training.tagger import Tagger

log = logging.getLogger(__name__)

LIBRARIES = ("torch", "transformers", "tokenizers", "numpy")


@dataclass(frozen=True)
class Outcome:
    record: dict[str, Any]
    predictions: dict[str, list[Sentence]]  # By part.

    @property
    def has_model(self) -> bool:
        return self.record["best_epoch"] is not None


def final_run(tagger: Tagger, settings: Settings, seed: int) -> Outcome:
    """A run that diverges keeps its best epoch so far. Without one, it predicts no entities."""
    start = perf_counter()
    curve: list[Epoch] = []
    best = snapshot = None
    diverged = False
    try:
        for epoch in train(tagger, settings, seed):
            curve.append(epoch)
            log.info(
                "epoch %d of %d: loss %.4f, validation F1 %.1f",
                *(epoch.epoch, settings.epochs, epoch.loss, 100 * epoch.validation_f1),
            )
            if best is None or epoch.validation_f1 >= best.validation_f1:
                best = epoch
                if epoch.epoch < settings.epochs:
                    snapshot = tagger.snapshot(into=snapshot)
    except Diverged as error:
        log.warning("%s; a lower learning rate may help", error)
        diverged = True
    if snapshot and best and best.epoch < settings.epochs:
        tagger.restore(snapshot)
    train_seconds = perf_counter() - start

    scores, predictions = {}, {}
    for part, gold in tagger.parts.items():
        if part != "train":
            found = tagger.predict(part) if best else [[] for _ in gold]
            predictions[part] = [s._replace(spans=x) for s, x in zip(gold, found, strict=True)]
            scores[part] = score([sentence.spans for sentence in gold], found)
    record = scores | {
        "train_seconds": train_seconds,
        "settings": asdict(settings),
        "seed": seed,
        "best_epoch": best.epoch if best else None,
        "diverged": diverged,
        "curve": list(map(asdict, curve)),
        "device": tagger.hardware.describe(),
        "versions": {
            "befund": __version__,
            "training": TRAINING_VERSION,
            "python": platform.python_version(),
            **{name: version(name) for name in LIBRARIES},
        },
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    return Outcome(record, predictions)
