"""Which configs have run in a results folder, so that `befund clean` spares what they use."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from befund.files import read_json, write_json, write_text
from befund.study.load import DEFAULT_CONFIG
from befund.study.naming import digest

FOLDER = ".configs"


def register(results: Path, files: Sequence[Path], overrides: Mapping[str, Any]) -> None:
    here = Path.cwd()
    names = [
        f.relative_to(here) if f.is_relative_to(here) else f for f in files or [DEFAULT_CONFIG]
    ]
    entry = {"files": list(map(str, names)), "overrides": dict(overrides)}
    write_json(results / FOLDER / f"{digest(entry)}.json", entry)
    if not (results / ".gitignore").exists() and not here.is_relative_to(results.resolve()):
        write_text(results / ".gitignore", "*\n")


def registered(results: Path) -> Iterator[tuple[Path, list[Path], dict[str, Any]]]:
    """Each entry's own file, its config files and what `--config` set."""
    for path in sorted((results / FOLDER).glob("[!.]*.json")):
        entry = read_json(path)
        yield path, list(map(Path, entry["files"])), entry["overrides"]
