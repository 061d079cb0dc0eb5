"""Sentences on disk. Corpora, splits and predictions share this one schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from befund.corpus.sentence import Link, Mention, Sentence, Span
from befund.errors import BefundError, first_line
from befund.files import atomic
from befund.limits import MAX_FILE_BYTES

FORMAT = 1
VERSION_KEY = b"befund.format"
SENTENCES_PER_GROUP = 20_000
_SPAN = {"start": pa.int32(), "end": pa.int32(), "label": pa.string()}
_LINKS = pa.list_(pa.struct({"entity": pa.int32(), "label": pa.string()}))
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "tokens": pa.list_(pa.string()),
        "spans": pa.list_(pa.struct(_SPAN)),
        "pos": pa.list_(pa.string()),
        "document": pa.string(),
        "file": pa.string(),
        "line": pa.int64(),
        "source": pa.string(),
        "offsets": pa.list_(pa.list_(pa.int32())),
        "mentions": pa.list_(pa.struct(_SPAN | {"entity": pa.int32(), "links": _LINKS})),
        "annotated": pa.list_(pa.string()),
    },
    metadata={VERSION_KEY: str(FORMAT)},
)


def write_sentences(path: Path, sentences: list[Sentence]) -> None:
    with (
        atomic(path, private=True) as scratch,
        scratch.open("wb") as file,
        pq.ParquetWriter(file, SCHEMA, compression="zstd") as writer,
    ):
        for first in range(0, len(sentences), SENTENCES_PER_GROUP):
            columns = zip(*sentences[first : first + SENTENCES_PER_GROUP], strict=True)
            writer.write_table(pa.table(dict(zip(SCHEMA.names, columns, strict=True)), SCHEMA))


def read_sentences(path: Path, *, offsets: bool = True) -> list[Sentence]:
    """Offsets take most of the time and memory."""
    names = [name for name in SCHEMA.names if offsets or name != "offsets"]
    return [
        Sentence(*row)
        for columns in _read(path, names)
        for row in zip(*(columns.get(name, repeat(None)) for name in SCHEMA.names), strict=False)
    ]


def read_spans(path: Path) -> list[list[Span]]:
    """Each sentence's entities, without its text."""
    return [spans for columns in _read(path, ["spans"]) for spans in columns["spans"]]


def is_befunds(path: Path) -> bool:
    if path.suffix.lower() != ".parquet":
        return False
    with open_parquet(path) as file:
        return VERSION_KEY in (file.schema_arrow.metadata or {})


@contextmanager
def open_parquet(path: Path) -> Iterator[Any]:
    with path.open("rb") as stream:
        try:
            file = pq.ParquetFile(stream)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            if sum(group.total_byte_size for group in groups) > 4 * MAX_FILE_BYTES:
                raise BefundError(f"{path}: unpacks to more than {4 * MAX_FILE_BYTES:,} bytes")
            yield file
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise BefundError(
                f"{path}: not a readable Parquet file ({first_line(error)})"
            ) from None


def _read(path: Path, names: list[str]) -> Iterator[dict[str, list[Any]]]:
    with open_parquet(path) as file:
        version = (file.schema_arrow.metadata or {}).get(VERSION_KEY)
        if version is None:
            raise BefundError(f"{path}: this Parquet file was not written by befund")
        if version != SCHEMA.metadata[VERSION_KEY]:
            raise BefundError(f"{path}: written by a later befund; upgrade to read it")
        shared: dict[str, str] = {}  # One object for each distinct word.
        for batch in file.iter_batches(SENTENCES_PER_GROUP, columns=names, use_threads=False):
            yield {name: _values(name, batch[name].to_pylist(), shared) for name in names}


def _values(name: str, rows: list[Any], shared: dict[str, str]) -> list[Any]:
    if name == "spans":
        return [[Span(**span) for span in row] for row in rows]
    if name == "mentions":
        return [
            row and [Mention(**m | {"links": [Link(**to) for to in m["links"]]}) for m in row]
            for row in rows
        ]
    if name == "offsets":
        return [row and list(map(tuple, row)) for row in rows]
    if name in ("tokens", "pos", "annotated"):
        return [row and list(map(shared.setdefault, row, row)) for row in rows]
    return rows
