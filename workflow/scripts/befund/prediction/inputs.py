"""Plain text or any corpus, one text at a time."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

from befund.corpus.document import from_sentences
from befund.corpus.folder import Files, corpus_files, format_of, visible_files
from befund.corpus.options import ReadOptions
from befund.corpus.parquet import is_befunds, iterate_sentences
from befund.corpus.plain import sentences_of, text_files
from befund.corpus.read import read_each, read_whole, warn_left_out
from befund.corpus.sentence import Sentence
from befund.corpus.tags import parse_tag
from befund.errors import BefundError, collect, raise_problems, within
from befund.files import decode, read_text
from befund.limits import MAX_FILE_BYTES
from befund.prediction.texts import Text

STANDARD_INPUT = Path("-")
LINES_THAT_TELL = 200


def read_texts(path: Path, options: ReadOptions, *, plain: bool = False) -> Iterable[Text]:
    """A wrong path or encoding is refused at once; the texts are read as they are asked for."""
    if path == STANDARD_INPUT:
        return [_standard_input(options)]
    found = visible_files(path)
    if plain or not (options.format or any(map(format_of, found.values()))):
        files = text_files(path)
        if plain or not _is_conll(next(iter(files.values())), options):
            warn_left_out(path, sorted(found.keys() - files))
            return _plain(files, options)
        options = replace(options, format="conll")
    corpus = corpus_files(path, options.format)
    if not options.format and any(name.lower().endswith(".txt") for name in corpus.left_out):
        raise BefundError(
            f"{path}: the folder holds both plain text and {corpus.format} files; "
            f"add --format text or --format {corpus.format}"
        )
    return _corpus(path, corpus, options)


def _standard_input(options: ReadOptions) -> Text:
    if options.format:
        raise BefundError("standard input is read as plain text; name a corpus by its path")
    with within("standard input"):
        if len(data := sys.stdin.buffer.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            raise BefundError(f"it is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        text = decode(data, options.encoding)
    return Text("input", text, sentences_of("input", text, options.sentences))


def _is_conll(file: Path, options: ReadOptions) -> bool:
    """As it is often saved as .txt: every line has a word, and a tag at its end."""
    lines = read_text(file, options.encoding).split("\n", LINES_THAT_TELL)[:LINES_THAT_TELL]
    rows = [row for line in lines if (row := line.split()) and row[0] not in ("#", "-DOCSTART-")]
    tags = [parse_tag(row[-1]) for row in rows if len(row) > 1]
    return len(tags) == len(rows) > 1 and all(tags) and any(row[-1] == "O" for row in rows)


def _plain(files: dict[str, Path], options: ReadOptions) -> Iterator[Text]:
    problems: list[str] = []
    for file in files.values():
        with collect(problems):
            read_text(file, options.encoding)
    raise_problems(problems)
    texts = ((name, read_text(file, options.encoding)) for name, file in files.items())
    return (Text(name, text, sentences_of(name, text, options.sentences)) for name, text in texts)


def _corpus(path: Path, files: Files, options: ReadOptions) -> Iterable[Text]:
    """In the sentences and tokens that training and `befund score` see."""
    if all(map(is_befunds, files.named.values())):
        return _from_tokens(s for file in files.named.values() for s in iterate_sentences(file))
    if files.format == "conll":
        return _from_tokens(read_whole(path, options).sentences)
    return (
        Text(document.title, document.text, sentences)
        for document, sentences in read_each(path, files, options)
    )


def _from_tokens(sentences: Iterable[Sentence]) -> Iterator[Text]:
    """Their text is made up: a sentence to a line, and spaces between the tokens."""
    named = groupby(sentences, lambda s: s.document or f"{s.file or 'sentence'}:{s.line or s.id}")
    for name, group in named:
        document = from_sentences(name, members := list(group))
        offsets = iter(document.tokens)
        placed = [s._replace(offsets=list(islice(offsets, len(s.tokens)))) for s in members]
        yield Text(name, document.text, placed)
