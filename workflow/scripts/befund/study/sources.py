"""The jobs that prepare corpora and checkpoints, named by the content of their files."""

from pathlib import Path

from befund.corpus.folder import corpus_files
from befund.corpus.options import CORPUS_VERSION, ReadOptions
from befund.errors import BefundError
from befund.study.checkpoints import local_files, local_folder
from befund.study.config import Config, Labels, Split
from befund.study.jobs import ConvertJob, DownloadJob, SplitJob
from befund.study.naming import content_digest, digest, slug


class Sources:
    """Makes each job once, when it is first asked for."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.missing: dict[str, str] = {}  # Corpora that are not on disk, with what to do.
        self.corpora: dict[str, ConvertJob] = {}  # By name in the config, like `models`.
        self.models: dict[str, DownloadJob] = {}
        self.datasets: dict[tuple[str, str | None, tuple[int, int] | None], SplitJob] = {}

    def dataset(self, name: str, alignment: str | None, fold: tuple[int, int] | None) -> SplitJob:
        if (name, alignment, fold) not in self.datasets:
            corpus, converted = self.config.corpora[name], self._converted(name)
            labels = self.config.alignments[alignment][name] if alignment else None
            labels = None if labels == Labels() else labels
            key = digest(converted.key, self._split(name), corpus.test_only, fold, labels)
            self.datasets[name, alignment, fold] = SplitJob(
                folder=self.config.results / "splits" / key,
                title=f"alignments.{alignment}.{name}" if alignment else f"corpora.{name}",
                corpus=converted,
                split=corpus.split,
                test_only=corpus.test_only,
                fold=fold,
                labels=labels,
            )
        return self.datasets[name, alignment, fold]

    def model(self, name: str) -> DownloadJob:
        if name not in self.models:
            checkpoint, revision = (
                self.config.models[name].checkpoint,
                self.config.models[name].revision,
            )
            if local := local_folder(checkpoint):
                revision = self.hash(local_files(local))
                key = f"local-{revision}"
            else:
                key = f"{slug(checkpoint.rpartition('/')[2])}-{digest(checkpoint, revision)}"
            self.models[name] = DownloadJob(
                folder=self.config.results / "checkpoints" / key,
                title=name,
                checkpoint=str(local or checkpoint),
                revision=revision,
                local=local is not None,
            )
        return self.models[name]

    def hash(self, files: dict[str, Path]) -> str:
        return content_digest(files, self.config.results / ".hashes")

    def _converted(self, name: str) -> ConvertJob:
        if name not in self.corpora:
            corpus = self.config.corpora[name]
            options = ReadOptions.of(corpus)
            if corpus.path.exists():
                if self.config.results.resolve().is_relative_to(corpus.path.resolve()):
                    raise BefundError(f"corpora.{name}.path: the corpus needs a folder of its own")
                found = corpus_files(corpus.path, corpus.format)
                files = found.all_read()
                # A lone file's name matters only to a split that lists it.
                named = (
                    files if corpus.path.is_dir() else dict(zip("ab", files.values(), strict=False))
                )
                content = f"{found.format} {self.hash(named)}"
            else:  # A dry run still shows the DAG.
                content = str(corpus.path)
                self._note_missing(name, "path", corpus.path)
            self.corpora[name] = ConvertJob(
                folder=self.config.results / "corpora" / digest(CORPUS_VERSION, content, options),
                title=name,
                path=corpus.path,
                options=options,
            )
        return self.corpora[name]

    def _split(self, name: str) -> Split | tuple[Split, str] | None:
        """A table counts by its content."""
        split = self.config.corpora[name].split
        if not split or not split.table:
            return split
        if not split.table.is_file():
            self._note_missing(name, "split.table", split.table)
        table = self.hash({"": split.table}) if split.table.is_file() else str(split.table)
        return split.model_copy(update={"table": None}), table

    def _note_missing(self, name: str, key: str, path: Path) -> None:
        source = self.config.corpora[name].source
        self.missing.setdefault(
            name,
            f"corpora.{name}.{key}: {path.absolute()} does not exist."
            f"{f' {source.strip()}' if source else ''} Put it there, or change `{key}`.",
        )
