"""A corpus's own division into parts, by the names of its files or documents."""

import csv
import io
import logging
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from befund.corpus.folder import part_named
from befund.corpus.sentence import Sentence
from befund.errors import BefundError, raise_problems, suggest
from befund.files import read_text

log = logging.getLogger(__name__)

# A name is looked up as it is, then without folder and ending, then up to its first dot.
FORMS: tuple[Callable[[str], str], ...] = (
    str,
    lambda name: PurePosixPath(name).stem,
    lambda name: PurePosixPath(name).name.partition(".")[0],
)


class Names:
    """Those of a corpus's files and documents."""

    def __init__(self, sentences: list[Sentence]) -> None:
        self.known = sorted({name for s in sentences for name in (s.file, s.source) if name})
        self._by_form: list[dict[str, list[str]]] = [{} for _ in FORMS]
        for form, index in zip(FORMS, self._by_form, strict=True):
            for name in self.known:
                index.setdefault(form(unicodedata.normalize("NFC", name)), []).append(name)

    def find(self, wanted: str) -> str | None:
        wanted = unicodedata.normalize("NFC", wanted)
        for form, index in zip(FORMS, self._by_form, strict=True):
            if found := index.get(form(wanted)) or index.get(wanted):
                if len(found) > 1:
                    raise BefundError(f"'{wanted}' may mean '{found[0]}' or '{found[1]}'")
                return found[0]
        return None


def listed_parts(sentences: list[Sentence], listed: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The part of each name that the config lists."""
    names, parts = Names(sentences), dict[str, str]()
    for part, wanted in listed.items():
        for name in wanted:
            if (found := names.find(name)) is None:
                advice = suggest(name, names.known[:200])
                raise BefundError(f"split.{part}: no file or document '{name}'; {advice}")
            if parts.setdefault(found, part) != part:
                raise BefundError(f"split.{part}: '{name}' is in {parts[found]} too")
    return parts


def table_parts(sentences: list[Sentence], table: Path) -> dict[str, str]:
    """The same from a CSV file with the columns `file` and `split`, which must cover the corpus."""
    names, parts, problems, absent = Names(sentences), dict[str, str](), [], 0
    for line, name, value in _rows(table):
        if (part := part_named(value)) is None:
            problems.append(f"{table}, line {line}: `split` is none of train, dev and test")
        elif (found := names.find(name)) is None:
            absent += 1
        elif parts.setdefault(found, part) != part:
            problems.append(f"{table}, line {line}: this file is in {parts[found]} too")
    raise_problems(problems)
    if absent:
        log.warning("%s: the corpus lacks %d of the files that it lists", table, absent)
    unlisted = {s.source or s.file for s in sentences if not parts.keys() & {s.source, s.file}}
    if unlisted:
        example = min(map(str, unlisted))
        raise BefundError(f"{table}: lacks {len(unlisted)} of the documents, such as '{example}'")
    return parts


def _rows(table: Path) -> list[tuple[int, str, str]]:
    text = read_text(table)
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise BefundError(f"{table}, line {reader.line_num}: not CSV ({error})") from None
        for at, (_, cells) in enumerate(rows):
            heading = [cell.lower() for cell in cells]
            if {"file", "split"} <= set(heading):
                name, part = heading.index("file"), heading.index("split")
                padded = ((n, row + [""] * len(cells)) for n, row in rows[at + 1 :] if any(row))
                return [(line, row[name], row[part]) for line, row in padded]
    raise BefundError(f"{table}: needs a heading with the columns `file` and `split`")
