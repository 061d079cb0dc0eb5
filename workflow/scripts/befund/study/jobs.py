"""What each job of the DAG is told, and the files it reads and writes.

A rule passes one of these to `befund job` as JSON, so a job never reads the config.
Snakemake deletes a job's `output` before running it, so no output is costly to make again.
"""

from pathlib import Path
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from befund.corpus.options import ReadOptions
from befund.study.config import Config, Labels, Space, Split
from befund.study.settings import FEATURE_EXTRACTION, CrfSettings, Device, Kind, Settings

FORMAT = 1  # Of the JSON files that jobs write.
METRICS = "metrics.json"
MODEL = "model"
LOCK = ".lock"


class Job(BaseModel):
    model_config = ConfigDict(frozen=True)

    step: ClassVar[str]
    folder: Path
    title: str = ""  # In the config's words. It is no part of the key.

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def output(self) -> Path:
        raise NotImplementedError

    @property
    def result(self) -> Path:
        """Exists once the work is done."""
        return self.output

    @property
    def log(self) -> Path:
        return self.folder.parents[1] / "logs" / self.step / f"{self.key}.log"


class ConvertJob(Job):
    step = "convert"
    path: Path
    options: ReadOptions

    @property
    def sentences(self) -> Path:
        return self.folder / "corpus.parquet"

    @property
    def output(self) -> Path:
        """What reading changed."""
        return self.folder / "corpus.json"


class SplitJob(Job):
    """A corpus as experiments see it: aligned, and in parts."""

    step = "split"
    corpus: ConvertJob
    split: Split | None
    test_only: bool = False
    fold: tuple[int, int] | None = None  # Its number, and how many there are.
    labels: Labels | None = None

    def part(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    @property
    def test_name(self) -> str:
        """Of its test part, among those of a run."""
        return f"test-{self.key}"

    @property
    def output(self) -> Path:
        """The parts' sizes."""
        return self.folder / "split.json"

    @property
    def inputs(self) -> list[Path]:
        return [self.corpus.output]


class DownloadJob(Job):
    step = "download"
    checkpoint: str
    revision: str  # For a local folder, a hash of its files.
    local: bool

    @property
    def weights(self) -> Path:
        return Path(self.checkpoint) if self.local else self.folder / "files"

    @property
    def download(self) -> "DownloadJob":
        return self

    @property
    def tokenizer(self) -> Path:
        """As training uses it, in a form that loads without transformers."""
        return self.folder / "tokenizer.json"

    @property
    def pin(self) -> Path:
        """Lies outside `folder`, so that deleted weights come back at the same commit."""
        return self.folder.with_suffix(".commit")

    @property
    def output(self) -> Path:
        return self.folder / "checkpoint.json"


class GatherJob(Job):
    """Plain text in sentences, without those that its model is validated or tested on."""

    step = "gather"
    path: Path
    encoding: str
    held_out: list[SplitJob]

    def part(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    @property
    def output(self) -> Path:
        return self.folder / "text.json"

    @property
    def inputs(self) -> list[Path]:
        return [data.output for data in self.held_out]


class AdaptJob(Job):
    """Domain-adaptive pre-training."""

    step = "adapt"
    download: DownloadJob
    text: GatherJob
    settings: Settings
    seed: int
    device: Device
    checkpoint_minutes: float

    @property
    def weights(self) -> Path:
        return self.folder / MODEL

    @property
    def result(self) -> Path:
        return self.folder / "adaptation.json"

    @property
    def output(self) -> Path:
        return self.folder / "finished"

    @property
    def inputs(self) -> list[Path]:
        return [self.download.output, self.text.output]


ModelJob = DownloadJob | AdaptJob


class WordVectors(BaseModel):
    path: Path
    content: str  # A hash.


class EncodeJob(Job):
    """The one pass of a frozen encoder over a corpus."""

    step = "encode"
    data: SplitJob
    model: ModelJob
    device: Device

    @property
    def features(self) -> Path:
        return self.folder / "features.safetensors"

    @property
    def result(self) -> Path:
        return self.folder / "features.json"

    @property
    def output(self) -> Path:
        return self.folder / "finished"

    @property
    def inputs(self) -> list[Path]:
        return [self.data.output, self.model.output]


class LearningJob(Job):
    data: list[SplitJob]  # Their train parts are joined, and so are their validation parts.
    tests: list[SplitJob] = []
    model: ModelJob | None  # A baseline has none.
    vectors: WordVectors | None = None
    method: Kind
    encodings: dict[str, EncodeJob] = {}  # For feature extraction, by the key of their corpus.
    device: Device
    checkpoint_minutes: float
    seed: int
    defaults: Settings | CrfSettings

    @property
    def frozen(self) -> bool:
        return self.method == FEATURE_EXTRACTION

    @property
    def inputs(self) -> list[Path]:
        jobs = [*self.data, *self.tests, self.model, *self.encodings.values()]
        return list(dict.fromkeys(job.output for job in jobs if job))


class SearchJob(LearningJob):
    """TPE searches that differ only in `trials` share a folder, and so continue each other."""

    step = "search"
    space: Space
    trials: int  # Or members.
    population: bool = False
    startup_trials: int = 0
    pruning: bool = False

    @property
    def journal(self) -> Path:
        return self.folder / "journal.log"

    @property
    def progress(self) -> Path:
        return self.folder / "progress.json"

    @property
    def result(self) -> Path:
        return self.folder / f"best-of-{self.trials}.json"

    @property
    def output(self) -> Path:
        return self.folder / f"finished-{self.trials}"

    @property
    def log(self) -> Path:
        return super().log.with_suffix("") / f"{self.trials}.log"


class TrainJob(LearningJob):
    step = "train"
    search: SearchJob | None  # Its best settings replace the defaults.
    keep_weights: bool = False

    @property
    def result(self) -> Path:
        return self.folder / METRICS

    @property
    def output(self) -> Path:
        return self.folder / "finished"

    @property
    def inputs(self) -> list[Path]:
        return [*super().inputs, *([self.search.output] if self.search else [])]

    @property
    def gold(self) -> dict[str, list[Path]]:
        """The files behind each part that it predicts."""
        validation = [data.part("validation") for data in self.data]
        return {"validation": validation} | {t.test_name: [t.part("test")] for t in self.tests}

    def predictions(self, part: str) -> Path:
        return self.folder / f"{part}.parquet"


class EvaluateJob(Job):
    step = "evaluate"
    run: TrainJob

    @property
    def output(self) -> Path:
        return self.folder / "scores.json"


class ReportJob(BaseModel):
    config: Config
    stamp: Path  # As Snakemake expects it, even if a figure's code has been edited since.
