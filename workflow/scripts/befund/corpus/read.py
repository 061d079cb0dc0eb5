"""A file or folder, in any format, to sentences."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from itertools import groupby
from pathlib import Path

from befund.corpus.align import flatten
from befund.corpus.document import Document, from_sentences
from befund.corpus.folder import Files, corpus_files, named_parts
from befund.corpus.formats.conll import read_conll
from befund.corpus.formats.layers import choose_labels
from befund.corpus.options import ReadOptions
from befund.corpus.parquet import is_befunds, read_sentences
from befund.corpus.segment import segment, tidy
from befund.corpus.sentence import ALL_LABELS, Sentence, Span
from befund.errors import BefundError, collect, raise_problems, within
from befund.limits import MAX_LABELS, MAX_SENTENCE_TOKENS, TOO_LONG

log = logging.getLogger(__name__)

# A handful of CoNLL files are folds or batches; from this many on, each is a document.
FILES_ARE_DOCUMENTS = 10


@dataclass
class Corpus:
    sentences: list[Sentence] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)  # What reading changed, by cause.
    overlaps: Counter[str] = field(default_factory=Counter)  # Spans that only `mentions` keep.
    standoff: list[Document] = field(default_factory=list)
    format: str = ""

    def documents(self) -> Iterator[Document]:
        """With character offsets, and all entities as annotated."""
        if self.standoff:
            yield from self.standoff
            return
        for name, members in groupby(self.sentences, lambda s: s.document or f"{s.file}:{s.line}"):
            yield from_sentences(name, members)


def read_corpora(paths: Iterable[Path], options: ReadOptions) -> list[list[Sentence]]:
    """Several corpora, or one error with the problems of all."""
    corpora: list[list[Sentence]] = []
    problems: list[str] = []
    for path in paths:
        with collect(problems):
            corpora.append(read_corpus(path, options))
    raise_problems(problems)
    return corpora


def read_corpus(path: Path, options: ReadOptions) -> list[Sentence]:
    return read_and_tell(path, options).sentences


def read_and_tell(path: Path, options: ReadOptions) -> Corpus:
    """With all labels, flattened. Logs whatever that changed or dropped."""
    corpus = read_whole(path, options)
    for cause, count in sorted((corpus.notes + corpus.overlaps).items()):
        log.info("%s: %s: %s", path, cause, f"{count:,}")
    return corpus


def read_whole(path: Path, options: ReadOptions) -> Corpus:
    files = corpus_files(path, options.format)
    warn_left_out(path, files.left_out)
    if all(map(is_befunds, files.named.values())):
        corpus = _read_stored(files)
    elif files.format == "conll":
        corpus = _read_tagged(files, options)
    else:
        corpus = _read_standoff(path, files, options)
    if not corpus.sentences:
        raise BefundError(f"{path}: holds no sentences")
    corpus.format = files.format
    _check(corpus.sentences, files)
    for index, sentence in enumerate(corpus.sentences):
        document = {"auto": sentence.document, "files": sentence.file, "none": None}
        corpus.sentences[index] = sentence._replace(id=index, document=document[options.documents])
    return corpus


def warn_left_out(path: Path, names: list[str]) -> None:
    if names:
        log.warning("%s: %d other files were not read, such as %s", path, len(names), names[0])


def _read_stored(files: Files) -> Corpus:
    """In a folder, the Parquet files' own names tell the parts."""
    return Corpus(
        [
            sentence._replace(file=name) if len(files.named) > 1 else sentence
            for name, file in files.named.items()
            for sentence in read_sentences(file)
        ]
    )


def _read_tagged(files: Files, options: ReadOptions) -> Corpus:
    corpus, problems = Corpus(), list[str]()
    for name, file in files.named.items():
        with collect(problems):
            reading = read_conll(file, name, options)
            corpus.sentences += reading.sentences
            corpus.notes["entities that begin with I- and no opening tag"] += reading.unopened
    raise_problems(problems)
    # A marker at the top of a file, and no other, divides nothing that the files do not.
    found, names = corpus.sentences, list(files.named)
    marked = [sentence.document or sentence.file for sentence in found]
    each_marked = any(s.document for s in found) and len(names) >= 3 and not named_parts(names)
    real = len(set(marked)) > len(names) or each_marked or len(names) >= FILES_ARE_DOCUMENTS
    for index, (sentence, document) in enumerate(zip(found, marked, strict=True)):
        if sentence.document != (document := document if real else None):
            found[index] = sentence._replace(document=document)
    return corpus


def _read_standoff(path: Path, files: Files, options: ReadOptions) -> Corpus:
    corpus = Corpus(standoff=list(_documents(path, files, options)))
    _check_offsets(corpus.standoff, files, corpus.notes)
    for document in corpus.standoff:
        corpus.sentences += _divide(document, options, corpus)
    if len({sentence.document for sentence in corpus.sentences}) == len(corpus.sentences):
        corpus.sentences = [sentence._replace(document=None) for sentence in corpus.sentences]
    return corpus


def read_each(
    path: Path, files: Files, options: ReadOptions
) -> Iterator[tuple[Document, list[Sentence]]]:
    """A stand-off corpus as `read_whole` divides it, without holding it whole."""
    warn_left_out(path, files.left_out)
    unused = Corpus()
    for document in _documents(path, files, options):
        _check_offsets([document], files, unused.notes)
        sentences = _divide(document, options, unused)
        yield document, [sentence._replace(id=i) for i, sentence in enumerate(sentences)]


def _documents(path: Path, files: Files, options: ReadOptions) -> Iterable[Document]:
    if files.format not in ("uima", "webanno"):
        return _parse(files, options)
    documents = list(_parse(files, options))  # Only all of them tell which layer has the labels.
    with within(path):
        choose_labels(documents, options)
    return documents


def _parse(files: Files, options: ReadOptions) -> Iterator[Document]:
    reader, problems = import_module(f"befund.corpus.formats.{files.format}"), list[str]()
    mixed = len({file.suffix for file in files.named.values()}) > 1
    first_copy: dict[tuple[str, int], Path] = {}
    for name, file in files.named.items():
        with collect(problems), within(file):
            for document in reader.read(file, options):
                document.file = name
                twin = mixed and first_copy.setdefault((file.stem, hash(document.text)), file)
                if twin and twin.suffix != file.suffix:
                    raise BefundError(f"{twin} holds the same text; name a folder with one of them")
                yield document
    raise_problems(problems)


def _divide(document: Document, options: ReadOptions, corpus: Corpus) -> list[Sentence]:
    tidy(document, corpus.notes)
    return [
        sentence._replace(
            spans=flatten([Span(*m[:3]) for m in sentence.mentions or []], corpus.overlaps),
            document=document.title,
            file=document.file,
            source=document.name,
        )
        for sentence in segment(document, options.sentences, corpus.notes)
    ]


def _check_offsets(documents: list[Document], files: Files, notes: Counter[str]) -> None:
    problems, cutting, entities = [], [], 0
    for document in documents:
        document.mend(notes)
        file = files.named[document.file]
        problems += [f"{file}, {fault}" for fault in document.faults()]
        cutting += [f"{file}, {e.place}" for e in document.entities if document.cuts_a_word(e)]
        entities += len(document.entities)
    raise_problems(problems)
    if len(cutting) > max(10, entities / 3):
        raise BefundError(
            f"{cutting[0]}: this span and {len(cutting) - 1:,} more of {entities:,} begin or end "
            "within a word; offsets must count characters from 0, and an end is exclusive"
        )


def _check(sentences: list[Sentence], files: Files) -> None:
    def place(sentence: Sentence, token: int) -> str:
        file = files.named.get(sentence.file or "", sentence.file)
        if sentence.line:
            return f"{file}, line {sentence.line + token}"
        return ", ".join(map(str, filter(None, [file, sentence.source])))

    problems = []
    first_use: dict[str, str] = {}
    for sentence in sentences:
        if len(sentence.tokens) > MAX_SENTENCE_TOKENS:
            problems.append(f"{place(sentence, 0)}: {TOO_LONG}")
        for span in sentence.mentions or sentence.spans:
            if span.label not in first_use:
                first_use[span.label] = place(sentence, span.start)
    spellings: dict[str, str] = {}
    for number, (label, where) in enumerate(first_use.items()):
        if number == MAX_LABELS:
            raise BefundError(f"{where}: more than {MAX_LABELS:,} labels; are these the labels?")
        if label == ALL_LABELS:
            problems.append(f"{where}: '{label}' names the micro average; rename the label")
        if not label.isprintable():
            problems.append(f"{where}: a label holds a line break or a control character")
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            problems.append(f"{where}: the label '{label}' differs from '{other}' only in case")
    raise_problems(problems)
