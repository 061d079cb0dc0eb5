"""Reading text, and writing results whole or not at all."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from befund.errors import BefundError, within
from befund.limits import MAX_FILE_BYTES


def printable(name: str) -> str:
    """A file's name may be no UTF-8, as after unpacking an archive from Windows."""
    return os.fsencode(name).decode(errors="backslashreplace")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    if path.stat().st_size > limit:
        raise BefundError(f"{path}: the file is larger than the limit of {limit:,} bytes")
    return path.read_bytes()


def read_text(path: Path, encoding: str = "utf-8", limit: int = MAX_FILE_BYTES) -> str:
    with within(path):
        return decode(read_bytes(path, limit), encoding)


def decode(data: bytes, encoding: str = "utf-8") -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise BefundError(f"'{encoding}' is not a known encoding") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BefundError(
            f"line {line}: not {encoding.upper()} text; save the file as UTF-8 or, "
            "for a corpus, set `encoding` (Windows often writes cp1252)"
        ) from None


@contextmanager
def atomic(target: Path, *, private: bool = False, folder: bool = False) -> Iterator[Path]:
    """A scratch file or folder that becomes `target` once the block succeeds.

    `private` is for corpus text and what was learnt from it: only the owner may read it.
    """
    with scratch_beside(target, private=private, folder=folder) as scratch:
        mode = scratch.stat().st_mode
        yield scratch
        if not folder:
            scratch.chmod(mode)  # safetensors puts a file of its own in the place of ours.
            with scratch.open("rb") as file:
                os.fsync(file.fileno())
        elif target.is_dir():
            shutil.rmtree(target)
        scratch.replace(target)


@contextmanager
def scratch_beside(target: Path, *, private: bool, folder: bool = False) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{os.urandom(6).hex()}.{target.name}")
    if folder:
        scratch.mkdir(0o700 if private else 0o777)
    else:
        scratch.touch(0o600 if private else 0o666, exist_ok=False)
    try:
        yield scratch
    except Exception as error:
        # A full disk, as Python or as a library written in Rust reports it.
        code = getattr(error, "errno", None) or "".join(
            re.findall(r"os error (\d+)", str(error))[:1]
        )
        if not code:
            raise
        raise OSError(int(code), os.strerror(int(code)), str(target)) from None
    finally:
        if folder:
            shutil.rmtree(scratch, ignore_errors=True)
        else:
            scratch.unlink(missing_ok=True)


def require_free(out: Path, *, folder: bool) -> None:
    """A slip in `--out` must not cost a corpus, a model or earlier results."""
    if out.exists() and not (folder and out.is_dir() and out.name and not any(out.iterdir())):
        raise BefundError(f"--out {out} exists; delete it, or choose another name")


def remove_scratch(folder: Path) -> None:
    """What killed jobs left of `atomic`'s files. Only for whoever holds the folder."""
    for path in folder.glob(f".{'[0-9a-f]' * 12}.*"):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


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
