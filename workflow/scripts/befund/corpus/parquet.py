"""Sentences on disk. Corpora, splits and predictions share this one schema."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from befund.corpus.sentence import Sentence, Span
from befund.errors import BefundError, first_line
from befund.files import atomic

FORMAT = 1
SPAN = pa.struct([("start", pa.int32()), ("end", pa.int32()), ("label", pa.string())])
SCHEMA = pa.schema(
    [
        ("id", pa.int64()),
        ("tokens", pa.list_(pa.string())),
        ("spans", pa.list_(SPAN)),
        ("pos", pa.list_(pa.string())),
        ("document", pa.string()),
        ("file", pa.string()),
        ("line", pa.int64()),
    ],
    metadata={"befund.format": str(FORMAT)},
)


def write_sentences(path: Path, sentences: list[Sentence]) -> None:
    columns = {name: [getattr(sentence, name) for sentence in sentences] for name in SCHEMA.names}
    with atomic(path, private=True) as scratch, scratch.open("wb") as file:
        pq.write_table(pa.table(columns, schema=SCHEMA), file, compression="zstd")


def read_sentences(path: Path) -> list[Sentence]:
    table = _read(path, SCHEMA.names)
    columns = [
        _spans(table) if name == "spans" else table[name].to_pylist() for name in SCHEMA.names
    ]
    return [Sentence(*row) for row in zip(*columns, strict=True)]


def read_spans(path: Path) -> list[list[Span]]:
    """Each sentence's entities, without its text."""
    return _spans(_read(path, ["spans"]))


def _spans(table: pa.Table) -> list[list[Span]]:
    return [[Span(**span) for span in spans] for spans in table["spans"].to_pylist()]


def _read(path: Path, columns: list[str]) -> pa.Table:
    try:
        with path.open("rb") as stream:
            file = pq.ParquetFile(stream)
            version = (file.schema_arrow.metadata or {}).get(b"befund.format")
            if version is None:
                raise BefundError(f"{path}: this Parquet file was not written by befund")
            if version != SCHEMA.metadata[b"befund.format"]:
                raise BefundError(f"{path}: written by a later befund; upgrade to read it")
            return file.read(columns, use_threads=False)
    except pa.ArrowException as error:
        raise BefundError(f"{path}: not a readable Parquet file ({first_line(error)})") from None
