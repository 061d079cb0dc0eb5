"""Reads the JSON files that jobs have written."""

from pathlib import Path
from typing import Any

from befund.errors import BefundError
from befund.files import read_json
from befund.study.jobs import FORMAT


def read_record(path: Path) -> dict[str, Any]:
    record: dict[str, Any] = read_json(path)
    if record["format"] != FORMAT:
        raise BefundError(f"{path}: written by a later befund; upgrade to read it")
    return record
