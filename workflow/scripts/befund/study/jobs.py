"""What each job of the DAG is told, and the files it reads and writes.

A rule passes one of these to `befund job` as JSON, so a job never reads the config.
"""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from befund.corpus.options import ReadOptions
from befund.corpus.sentence import PARTS
from befund.study.config import Space, Split
from befund.study.settings import FEATURE_EXTRACTION, Device, Method, Settings

FORMAT = 1  # Of the JSON files that jobs write.
METRICS = "metrics.json"
MODEL = "model"
PREDICTED_PARTS = PARTS[1:]


class Job(BaseModel):
    model_config = ConfigDict(frozen=True)

    folder: Path


class ConvertJob(Job):
    path: Path
    options: ReadOptions

    @property
    def output(self) -> Path:
        return self.folder / "corpus.parquet"


class SplitJob(Job):
    corpus: ConvertJob
    split: Split

    def part(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    @property
    def output(self) -> Path:
        """The parts' sizes."""
        return self.folder / "split.json"

    @property
    def inputs(self) -> list[Path]:
        return [self.corpus.output]

    @property
    def outputs(self) -> list[Path]:
        return [self.output, *map(self.part, PARTS)]


class DownloadJob(Job):
    checkpoint: str
    revision: str  # For a local folder, a hash of its files.
    local: bool

    @property
    def weights(self) -> Path:
        return Path(self.checkpoint) if self.local else self.folder / "files"

    @property
    def pin(self) -> Path:
        """Lies outside `folder`, so that deleted weights come back at the same commit."""
        return self.folder.with_suffix(".commit")

    @property
    def output(self) -> Path:
        return self.folder / "checkpoint.json"


class EncodeJob(Job):
    """The one pass of a frozen encoder over a corpus."""

    data: SplitJob
    model: DownloadJob
    device: Device

    @property
    def output(self) -> Path:
        return self.folder / "features.safetensors"

    @property
    def inputs(self) -> list[Path]:
        return [*self.data.outputs, self.model.output]


class LearningJob(Job):
    data: SplitJob
    model: DownloadJob
    method: Method
    features: Path | None
    device: Device
    seed: int
    defaults: Settings

    @property
    def frozen(self) -> bool:
        return self.method == FEATURE_EXTRACTION

    @property
    def inputs(self) -> list[Path]:
        return [*self.data.outputs, self.model.output, *filter(None, [self.features])]


class SearchJob(LearningJob):
    """Searches that differ only in `trials` share a folder, and so continue each other."""

    space: Space
    trials: int
    startup_trials: int

    @property
    def journal(self) -> Path:
        return self.folder / "journal.log"

    @property
    def output(self) -> Path:
        return self.folder / f"best-of-{self.trials}.json"


class TrainJob(LearningJob):
    best: Path | None  # A search's output, whose settings replace the defaults.
    keep_weights: bool = False

    @property
    def output(self) -> Path:
        return self.folder / METRICS

    @property
    def scores(self) -> Path:
        return self.folder / "scores.json"

    @property
    def inputs(self) -> list[Path]:
        return [*super().inputs, *filter(None, [self.best])]

    def predictions(self, part: str) -> Path:
        return self.folder / f"{part}.parquet"
