"""The jobs that prepare corpora and models, named by the content of their files."""

from collections.abc import Callable, Iterable
from pathlib import Path

from befund.corpus.folder import corpus_files
from befund.corpus.options import CORPUS_VERSION, ReadOptions
from befund.corpus.plain import text_files
from befund.errors import BefundError, within
from befund.limits import MAX_FILE_BYTES
from befund.study.checkpoints import local_files, local_folder
from befund.study.config import Config, Labels, Split
from befund.study.jobs import AdaptJob, ConvertJob, DownloadJob, GatherJob, SplitJob, WordVectors
from befund.study.naming import content_digest, digest, slug
from befund.study.recipes import ADAPTATION
from befund.study.settings import TRAINING_VERSION


class Sources:
    """Makes each job once, when it is first asked for."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.missing: dict[str, str] = {}  # What is not on disk, with what to do.
        self.corpora: dict[str, ConvertJob] = {}  # By name in the config, like `models`.
        self.models: dict[str, DownloadJob] = {}
        self.adapted: dict[str, AdaptJob] = {}
        self.vectors: dict[str, WordVectors] = {}
        self._divisions: dict[str, str] = {}  # For each split's key, the same without its labels.
        self.datasets: dict[tuple[str, str | None, tuple[int, int] | None], SplitJob] = {}

    def dataset(self, name: str, alignment: str | None, fold: tuple[int, int] | None) -> SplitJob:
        if (name, alignment, fold) not in self.datasets:
            corpus, converted = self.config.corpora[name], self._converted(name)
            labels = self.config.alignments[alignment][name] if alignment else None
            labels = None if labels == Labels() else labels
            division = converted.key, self._split(name), corpus.test_only, fold
            key = digest(*division, labels)
            self._divisions[key] = digest(*division)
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
                str(self.config.models[name].checkpoint),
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

    def adapt(self, name: str, held_out: Iterable[SplitJob]) -> None:
        """Labels have no say in what is held out, so another alignment shares the result."""
        model, results = self.config.models[name], self.config.results
        assert model.adapt and model.base
        base, adapt = self.model(model.base), model.adapt
        divisions = {self._divisions[data.key]: data for data in held_out}
        content = self._content(f"models.{name}.adapt.text", adapt.text, _limited_text)
        key = digest(CORPUS_VERSION, content, adapt.encoding, sorted(divisions))
        text = GatherJob(
            folder=results / "texts" / key,
            title=name,
            path=adapt.text,
            encoding=adapt.encoding,
            held_out=list(divisions.values()),
        )
        settings = ADAPTATION.changed(adapt.settings.given())
        key = digest(TRAINING_VERSION, base.key, text.key, settings, adapt.seed)
        self.adapted[name] = AdaptJob(
            folder=results / "adapted" / f"{base.key.rpartition('-')[0]}-adapted-{key}",
            title=name,
            download=base,
            text=text,
            settings=settings,
            seed=adapt.seed,
            device=self.config.device,
            checkpoint_minutes=self.config.checkpoint_minutes,
        )

    def word_vectors(self, name: str) -> WordVectors | None:
        if (path := self.config.models[name].vectors) and name not in self.vectors:
            content = self._content(f"models.{name}.vectors", path, _one_file)
            self.vectors[name] = WordVectors(path=path, content=content)
        return self.vectors.get(name)

    def _content(self, place: str, path: Path, files: Callable[[Path], dict[str, Path]]) -> str:
        if not path.exists():
            self._note_missing(place, place, path)
            return str(path)
        with within(place):
            return self.hash(files(path))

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
                self._note_missing_corpus(name, "path", corpus.path)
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
            self._note_missing_corpus(name, "split.table", split.table)
        table = self.hash({"": split.table}) if split.table.is_file() else str(split.table)
        return split.model_copy(update={"table": None}), table

    def _note_missing_corpus(self, name: str, key: str, path: Path) -> None:
        self._note_missing(name, f"corpora.{name}.{key}", path, self.config.corpora[name].source)

    def _note_missing(self, name: str, place: str, path: Path, source: str | None = None) -> None:
        self.missing.setdefault(
            name,
            f"{place}: {path.absolute()} does not exist.{f' {source.strip()}' if source else ''} "
            f"Put it there, or change `{place.rpartition('.')[2]}`.",
        )


def _one_file(path: Path) -> dict[str, Path]:
    if path.is_dir():
        raise BefundError(f"{path} is a folder; name the file")
    return {"": path}


def _limited_text(path: Path) -> dict[str, Path]:
    files = text_files(path)
    if sum(file.stat().st_size for file in files.values()) > MAX_FILE_BYTES:
        raise BefundError(f"the text is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return files
