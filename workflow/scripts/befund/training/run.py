"""A final run: train, go back to the best epoch, predict, and describe what was done."""

import logging
import platform
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from befund import __version__
from befund.corpus.sentence import Sentence, judged
from befund.scoring.strict import score
from befund.study.settings import TRAINING_VERSION, CrfSettings, Schedule, Settings
from befund.training.crf import Crf
from befund.training.curve import Diverged, Epoch, best_epoch
from befund.training.loop import train
from befund.training.saves import Saves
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


def epochs(
    tagger: Tagger | Crf,
    settings: Settings | CrfSettings,
    seed: int,
    saves: Saves | None,
    **how: Any,
) -> Iterator[Epoch]:
    """Every model goes through the loop, but for the CRF."""
    if isinstance(tagger, Crf):
        assert isinstance(settings, CrfSettings)
        return tagger.train(settings)
    assert isinstance(settings, Settings)
    return train(tagger, settings, seed, saves, **how)


def final_run(
    tagger: Tagger | Crf,
    settings: Settings | CrfSettings,
    seed: int,
    saves: Saves | None = None,
    schedule: Schedule = (),
) -> Outcome:
    """A run that diverges keeps its best epoch so far. Without one, it predicts no entities."""
    used = settings.fitted(len(tagger.parts["train"])).in_use()
    curve: list[Epoch] = []
    diverged = False
    try:
        for epoch in epochs(tagger, settings, seed, saves, schedule=schedule, back_to_best=True):
            curve.append(epoch)
            log.info(
                "epoch %d of %d: loss %.4f, validation F1 %.1f",
                *(epoch.epoch, used.get("epochs", 1), epoch.loss, 100 * epoch.validation_f1),
            )
    except Diverged as error:
        log.warning("%s; a lower learning rate may help", error)
        diverged = True
    best = best_epoch(curve) if curve else None

    scores, predictions = {}, {}
    for part, gold in tagger.parts.items():
        if part != "train":
            found = tagger.predict(part) if best else [[] for _ in gold]
            predictions[part] = [
                s._replace(spans=spans, mentions=None) for s, spans in zip(gold, found, strict=True)
            ]
            scores[part] = score(*judged(gold, found))
    libraries = ["python-crfsuite"] if isinstance(tagger, Crf) else LIBRARIES
    record = scores | {
        "train_seconds": curve[-1].seconds if curve else 0.0,
        "settings": {name: used[name] for name in used if not schedule or name not in schedule[0]},
        "schedule": schedule,
        "seed": seed,
        "best_epoch": best.epoch if best else None,
        "diverged": diverged,
        "curve": list(map(asdict, curve)),
        "device": tagger.hardware.describe(),
        "versions": {
            "befund": __version__,
            "training": TRAINING_VERSION,
            "python": platform.python_version(),
            **{name: version(name) for name in libraries},
        },
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    return Outcome(record, predictions)
