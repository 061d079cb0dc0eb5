"""Tagged texts in each format, written as they come."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path

from befund.corpus.parquet import write_sentences
from befund.corpus.tags import to_iob2
from befund.files import atomic
from befund.prediction.texts import Entity, Tagged

COLOURS = 8  # In the page's style sheet.


def _jsonl(texts: Iterable[Tagged]) -> Iterator[str]:
    for name, text, _, entities in texts:
        found = [e._asdict() | {"confidence": round(e.confidence, 4)} for e in entities]
        record = {"document": name, "text": text, "entities": found}
        line = json.dumps(record, ensure_ascii=False)
        # Some readers take these for line breaks.
        yield re.sub("[\x85\u2028\u2029]", lambda char: f"\\u{ord(char[0]):04x}", line) + "\n"


def _conll(texts: Iterable[Tagged]) -> Iterator[str]:
    for text in texts:
        if text.sentences and text.sentences[0].document:
            yield "-DOCSTART-\tO\n\n"
        for s in text.sentences:
            rows = zip(s.tokens, to_iob2(s.spans, len(s.tokens)), strict=True)
            yield "".join(f"{' '.join(token.split())}\t{tag}\n" for token, tag in rows) + "\n"


def _html(texts: Iterable[Tagged]) -> Iterator[str]:
    from jinja2 import Environment, PackageLoader

    colours: dict[str, int] = {}

    def pieces(text: Tagged) -> Iterator[tuple[str, Entity | None, int]]:
        """Plain text, the entity that follows it, and that one's colour."""
        at = 0
        for entity in text.entities:
            colour = colours.setdefault(entity.label, len(colours) % COLOURS)
            yield text.text[at : entity.start], entity, colour
            at = entity.end
        yield text.text[at:], None, 0

    pages = Environment(loader=PackageLoader("befund", "prediction"), autoescape=True)
    return pages.get_template("page.html").generate(texts=texts, pieces=pieces)


STREAMS: dict[str, Callable[[Iterable[Tagged]], Iterator[str]]] = {
    "jsonl": _jsonl,
    "conll": _conll,
    "html": _html,
}


def write(texts: Iterable[Tagged], kind: str, out: Path) -> None:
    """Whole or not at all, and for the owner alone: every format holds the text."""
    if kind == "parquet":
        sentences = (sentence for text in texts for sentence in text.sentences)
        write_sentences(out, (s._replace(id=number) for number, s in enumerate(sentences)))
    elif kind == "brat":
        with atomic(out, private=True, folder=True) as scratch:
            for number, text in enumerate(texts, 1):
                _brat(text, number, scratch)
    else:
        with atomic(out, private=True) as scratch, scratch.open("wb") as file:
            file.writelines(piece.encode() for piece in STREAMS[kind](texts))


def _brat(text: Tagged, number: int, folder: Path) -> None:
    """A text from inside a file is numbered, to keep its place. No name is read as a path."""
    name, whole_file = re.subn(r"\.(txt|ann)$", "", text.name, flags=re.I)
    safe = re.sub(r"[^\w .-]", "_", name).encode()[-200:].decode(errors="ignore").lstrip(".")
    stem = safe if whole_file and safe else f"{number:06}-{safe}"
    files = (folder / f"{stem}{f'-{n}' * (n > 1)}.txt" for n in count(1))
    file = next(file for file in files if not file.exists())
    file.write_bytes(text.text.encode())
    lines = (
        f"T{n}\t{e.label.replace(' ', '_')} {e.start} {e.end}\t{' '.join(e.text.splitlines())}\n"
        f"#{n}\tAnnotatorNotes T{n}\tpredicted, confidence {e.confidence:.2f}\n"
        for n, e in enumerate(text.entities, 1)
    )
    file.with_suffix(".ann").write_bytes("".join(lines).encode())
