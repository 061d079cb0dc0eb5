"""Names for results, made from everything that determines them."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path

from befund.files import write_text

# Larger files, which are mostly weights, are hashed again only after a change on disk.
ALWAYS_HASHED_BYTES = 64 * 2**20


def digest(*determinants: object) -> str:
    """Fields that are None do not count, so a new optional setting renames no stored result."""
    text = json.dumps(determinants, sort_keys=True, default=_fields)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _fields(record: object) -> dict[str, object]:
    return {name: value for name, value in vars(record).items() if value is not None}


def slug(text: str) -> str:
    """A part of a name that is safe in paths, shells and Snakemake patterns."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:48].strip("-")


def content_digest(files: Mapping[str, Path], cache: Path) -> str:
    return digest([(name, _file_digest(file, cache)) for name, file in files.items()])


def _file_digest(file: Path, cache: Path) -> str:
    status = file.stat()
    entry = None
    if status.st_size > ALWAYS_HASHED_BYTES:
        entry = cache / digest(str(file.resolve()), status.st_mtime_ns, status.st_ctime_ns)
        if entry.exists():
            return entry.read_text()
    with file.open("rb") as stream:
        value = hashlib.file_digest(stream, "sha256").hexdigest()
    if entry:
        write_text(entry, value)
    return value
