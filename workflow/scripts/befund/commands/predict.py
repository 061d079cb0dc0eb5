"""`befund predict`."""

import logging
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from time import monotonic

from befund.corpus.options import ReadOptions
from befund.errors import BefundError
from befund.files import printable, require_free
from befund.prediction.folder import find_model
from befund.prediction.inputs import read_texts
from befund.prediction.outputs import STREAMS, write
from befund.prediction.texts import Tagged, Text
from befund.training.progress import SECONDS_BETWEEN_LINES

log = logging.getLogger(__name__)

ENDINGS = {".jsonl": "jsonl", ".conll": "conll", ".parquet": "parquet", ".html": "html", "": "brat"}


def run(arguments: Namespace) -> None:
    out: Path | None = arguments.out
    kind = arguments.to or (ENDINGS.get(out.suffix.lower()) if out else "jsonl")
    if not kind:
        raise BefundError(f"--out {out}: its ending names no format; add --to, such as --to jsonl")
    if out:
        require_free(out, folder=kind == "brat")
    elif kind not in STREAMS:
        raise BefundError(f"--to {kind} needs --out")
    find_model(arguments.model)
    options, plain = ReadOptions.of(arguments), arguments.format == "text"
    options = replace(options, format=None) if plain else options
    texts = chain(*(_named(path, arguments.input, options, plain) for path in arguments.input))
    first = list(islice(texts, 1))

    # Bad input has been refused by now, without the wait for torch.
    from befund.model import Model

    logging.getLogger("befund.training").setLevel(logging.WARNING)  # It would count each chunk.
    model = Model(arguments.model, arguments.device)
    tagged = _counted(model.tag_texts(chain(first, texts)))
    if out:
        write(tagged, kind, out)
    else:
        sys.stdout.buffer.writelines(piece.encode() for piece in STREAMS[kind](tagged))
        sys.stdout.flush()


def _named(path: Path, paths: list[Path], options: ReadOptions, plain: bool) -> Iterable[Text]:
    """Among several inputs, a text's name begins with the path that led to it."""
    texts = read_texts(path, options, plain=plain)
    if len(paths) == 1:
        return texts
    folder = Path(printable(str(path if path.is_dir() else path.parent)))
    return (text.renamed(str(folder / text.name)) for text in texts)


def _counted(texts: Iterable[Tagged]) -> Iterator[Tagged]:
    def tell(when: str) -> None:
        log.info("%s: %s", when, ", ".join(f"{name} {number:,}" for name, number in totals.items()))

    totals, shown = Counter(texts=0), monotonic()
    for text in texts:
        words = sum(len(sentence.tokens) for sentence in text.sentences)
        totals.update(texts=1, tokens=words, entities=len(text.entities))
        yield text
        if monotonic() - shown > SECONDS_BETWEEN_LINES:
            shown = monotonic()
            tell("so far")
    tell("tagged")
