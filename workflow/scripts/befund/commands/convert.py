"""`befund convert`."""

from argparse import Namespace

from befund.corpus.options import ReadOptions
from befund.corpus.parquet import write_sentences
from befund.corpus.read import read_corpus
from befund.corpus.sentence import describe
from befund.errors import BefundError


def run(arguments: Namespace) -> None:
    if arguments.out.suffix.lower() != ".parquet":  # A slip here would overwrite a corpus.
        raise BefundError(f"--out {arguments.out}: the name must end in .parquet")
    sentences = read_corpus(arguments.path, ReadOptions.of(arguments))
    write_sentences(arguments.out, sentences)
    print(f"{arguments.out}: {describe(sentences)}")
