"""Reading text, and writing results whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from befund.errors import BefundError


def read_text(path: Path, encoding: str = "utf-8", advice: str = "") -> str:
    try:
        return path.read_bytes().decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise BefundError(f"'{encoding}' is not a known encoding") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BefundError(
            f"{path}, line {line}: not {encoding.upper()} text; save the file as UTF-8{advice}"
        ) from None


@contextmanager
def atomic(target: Path, *, private: bool = False, folder: bool = False) -> Iterator[Path]:
    """A scratch file or folder that becomes `target` once the block succeeds.

    `private` is for corpus text and what was learnt from it: only the owner may read it.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{os.urandom(6).hex()}.{target.name}")
    if folder:
        scratch.mkdir(0o700 if private else 0o777)
    else:
        scratch.touch(0o600 if private else 0o666, exist_ok=False)
    try:
        yield scratch
        if folder and target.is_dir():
            shutil.rmtree(target)
        scratch.replace(target)
    finally:
        if folder:
            shutil.rmtree(scratch, ignore_errors=True)
        else:
            scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise BefundError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from None
