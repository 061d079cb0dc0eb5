"""Sentences on disk. Corpora, splits and predictions share this one schema."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice, pairwise, repeat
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
RECORDS: dict[tuple[str, ...], Any] = {kind._fields: kind for kind in (Span, Mention, Link)}


def write_sentences(path: Path, sentences: Iterable[Sentence]) -> None:
    remaining = iter(sentences)
    with (
        atomic(path, private=True) as scratch,
        scratch.open("wb") as file,
        pq.ParquetWriter(file, SCHEMA, compression="zstd") as writer,
    ):
        while group := list(islice(remaining, SENTENCES_PER_GROUP)):
            columns = zip(*group, strict=True)
            writer.write_table(pa.table(dict(zip(SCHEMA.names, columns, strict=True)), SCHEMA))


def read_sentences(path: Path, *, offsets: bool = True) -> list[Sentence]:
    return list(iterate_sentences(path, offsets=offsets))


def iterate_sentences(path: Path, *, offsets: bool = False) -> Iterator[Sentence]:
    """Offsets take most of the time and memory."""
    names = [name for name in SCHEMA.names if offsets or name != "offsets"]
    for columns in _read(path, names):
        yield from map(Sentence, *(columns.get(name, repeat(None)) for name in SCHEMA.names))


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
        if not file.schema_arrow.equals(SCHEMA):
            raise BefundError(f"{path}: its columns have been changed since befund wrote it")
        for batch in file.iter_batches(SENTENCES_PER_GROUP, columns=names, use_threads=False):
            yield {name: _values(batch[name]) for name in names}


def _values(column: Any) -> list[Any]:
    """As Python objects, made column by column: several times as fast as `to_pylist`."""
    if pa.types.is_struct(column.type):
        return list(map(RECORDS[tuple(column.type.names)], *map(_values, column.flatten())))
    if pa.types.is_string(column.type) and not column.null_count:
        coded = column.dictionary_encode()  # One object for each distinct word.
        return list(
            map(coded.dictionary.to_pylist().__getitem__, coded.indices.to_numpy().tolist())
        )
    if not pa.types.is_list(column.type):
        return list(column.to_pylist())
    items, ends = _values(column.values), column.offsets.to_numpy().tolist()
    rows = [items[start:end] for start, end in pairwise(ends)]
    if pa.types.is_int32(column.type.value_type):  # A token's start and end.
        return list(map(tuple, rows))
    valid = column.is_valid().to_numpy(zero_copy_only=False).tolist()
    return [row if present else None for row, present in zip(rows, valid, strict=True)]
