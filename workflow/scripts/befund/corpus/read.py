"""A file or folder to sentences."""

import logging
from collections.abc import Iterable
from pathlib import Path

from befund.corpus.conll import read_conll
from befund.corpus.folder import corpus_files, named_parts
from befund.corpus.options import ReadOptions
from befund.corpus.parquet import read_sentences
from befund.corpus.sentence import ALL_LABELS, Sentence
from befund.errors import collect, raise_problems

log = logging.getLogger(__name__)

# A handful of files are folds or batches of a corpus; from this many on, each is a document.
FILES_ARE_DOCUMENTS = 10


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
    if path.suffix.lower() == ".parquet" and path.is_file():
        sentences = read_sentences(path)
        if options.documents == "none":
            return [sentence._replace(document=None) for sentence in sentences]
        return sentences
    files, left_out = corpus_files(path)
    if left_out:
        log.warning(
            "%s: %d other files were not read, such as %s", path, len(left_out), left_out[0]
        )
    found: list[Sentence] = []
    problems: list[str] = []
    unopened = 0
    for name, file in files.items():
        with collect(problems):
            reading = read_conll(file, name, options)
            found.extend(reading.sentences)
            unopened += reading.unopened
    raise_problems(problems + _label_problems(found, files))
    if unopened:
        log.info("%s: %d entities begin with I- and no opening tag", path, unopened)

    documents = _documents(found, list(files), options)
    return [
        sentence._replace(id=index, document=document)
        for index, (sentence, document) in enumerate(zip(found, documents, strict=True))
    ]


def _documents(found: list[Sentence], files: list[str], options: ReadOptions) -> list[str | None]:
    if options.documents == "files":
        return [sentence.file for sentence in found]
    # A marker at the top of a file, and no other, divides nothing that the files do not.
    marked = [sentence.document or sentence.file for sentence in found]
    has_markers = any(sentence.document for sentence in found)
    divided = len(set(marked)) > len(files)
    each_marked = has_markers and len(files) >= 3 and not named_parts(files)
    if options.documents == "auto" and (
        divided or each_marked or len(files) >= FILES_ARE_DOCUMENTS
    ):
        return marked
    return [None] * len(found)


def _label_problems(sentences: list[Sentence], files: dict[str, Path]) -> list[str]:
    first_use: dict[str, str] = {}
    for sentence in sentences:
        for span in sentence.spans:
            if span.label not in first_use:
                line = (sentence.line or 0) + span.start
                first_use[span.label] = f"{files[sentence.file or '']}, line {line}"
    problems = []
    spellings: dict[str, str] = {}
    for label, place in first_use.items():
        if label == ALL_LABELS:
            problems.append(f"{place}: '{label}' names the micro average; rename the label")
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            problems.append(f"{place}: the label '{label}' differs from '{other}' only in case")
    return problems
