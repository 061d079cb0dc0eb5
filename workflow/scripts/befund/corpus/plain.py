"""Plain text without labels: its files, and its sentences."""

from collections import Counter
from pathlib import Path

from befund.corpus.document import Document
from befund.corpus.folder import visible_files
from befund.corpus.options import Sentences
from befund.corpus.segment import segment
from befund.corpus.sentence import Sentence
from befund.errors import BefundError


def text_files(path: Path) -> dict[str, Path]:
    """A file, or the .txt files in a folder, by their names."""
    files = {
        n: f for n, f in visible_files(path).items() if f == path or f.suffix.lower() == ".txt"
    }
    if not files:
        raise BefundError(f"{path}: the folder holds no .txt file")
    return files


def sentences_of(name: str, text: str, how: Sentences = "auto") -> list[Sentence]:
    found = segment(Document(None, text), how, Counter())
    return [s._replace(id=i, document=name, file=name, mentions=None) for i, s in enumerate(found)]
