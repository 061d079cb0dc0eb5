"""`befund convert`."""

from argparse import Namespace

from befund.corpus.options import ReadOptions
from befund.corpus.parquet import write_sentences
from befund.corpus.read import read_and_tell
from befund.corpus.sentence import describe
from befund.errors import BefundError


def run(arguments: Namespace) -> None:
    targets = list(filter(None, [arguments.out, arguments.bigbio]))
    for target in targets:  # A slip here would overwrite a corpus.
        if target.suffix.lower() != ".parquet":
            raise BefundError(f"{target}: the name of what is written must end in .parquet")
    if len({path.resolve() for path in (arguments.path, *targets)}) <= len(targets):
        raise BefundError("the corpus and what is written need different names")
    corpus = read_and_tell(arguments.path, ReadOptions.of(arguments))
    write_sentences(arguments.out, corpus.sentences)
    if arguments.bigbio:
        from befund.corpus.formats import bigbio

        bigbio.write(arguments.bigbio, corpus.documents())
    print(f"{arguments.out}: {describe(corpus.sentences)}")
