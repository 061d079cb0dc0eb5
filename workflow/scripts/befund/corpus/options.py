"""What a user can say about how a corpus is read."""

from dataclasses import dataclass, fields
from typing import Literal, Self

# Raise it when the same files would give other sentences or other splits.
CORPUS_VERSION = 1

Format = Literal["conll", "jsonl", "brat", "bioc", "webanno", "uima", "bigbio"]
Documents = Literal["auto", "files", "none"]
Sentences = Literal["auto", "lines"]


@dataclass(frozen=True)
class ReadOptions:
    """Columns count from 1. What is None is worked out from the files."""

    format: Format | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    token_column: int | None = None
    tag_column: int | None = None
    pos_column: int | None = None
    layer: str | None = None
    feature: str | None = None
    documents: Documents = "auto"
    sentences: Sentences = "auto"

    @classmethod
    def of(cls, source: object) -> Self:
        """From a config section or parsed arguments with attributes of these names."""
        return cls(**{field.name: getattr(source, field.name) for field in fields(cls)})
