"""Which files make up a corpus, and which part their names claim."""

import re
from pathlib import Path

from befund.errors import BefundError

SUFFIXES = {".conll", ".conllu", ".conll03", ".iob", ".iob2", ".bio", ".bmes", ".tsv"}
PLAIN_SUFFIXES = {".txt", ".csv"}  # Beside files of the kinds above these are taken for notes.
PAPERWORK = re.compile(r"(readme|licen[cs]e|copying|notice)\b", re.I)
PART_WORDS = {
    "train": {"train", "training"},
    "validation": {"validation", "valid", "val", "dev", "devel", "development", "testa"},
    "test": {"test", "testb"},
}


def corpus_files(path: Path) -> tuple[dict[str, Path], list[str]]:
    """The files to read by their names within the corpus, and the names of those left out."""
    if path.is_file():
        return {path.name: path}, []
    if not path.is_dir():
        raise BefundError(f"{path}: no such file or folder")
    found = {
        file.relative_to(path).as_posix(): file
        for file in sorted(path.rglob("*"))
        if not file.is_dir()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        and not PAPERWORK.match(file.name)
    }
    for suffixes in (SUFFIXES, PLAIN_SUFFIXES):
        if files := {name: f for name, f in found.items() if f.suffix.lower() in suffixes}:
            return files, [name for name in found if name not in files]
    endings = " ".join(sorted(SUFFIXES | PLAIN_SUFFIXES))
    raise BefundError(f"{path}: the folder holds no file that ends in one of: {endings}")


def named_parts(names: list[str]) -> dict[str, list[str]]:
    """The corpus's own split, if every file is named for one part, as in `de_dev.conll`."""
    parts: dict[str, list[str]] = {}
    for name in names:
        words = set(re.split(r"[^a-z]+", name.lower()))
        claimed = [part for part, known in PART_WORDS.items() if words & known]
        if len(claimed) != 1:
            return {}
        parts.setdefault(claimed[0], []).append(name)
    return parts if "train" in parts and len(parts) > 1 else {}
