"""The section on the corpora."""

from collections.abc import Iterator

import pandas as pd

from befund.corpus.sentence import summarise
from befund.report.items import Item, Table
from befund.report.results import Results


def items(results: Results) -> Iterator[Item]:
    yield Table(
        "splits",
        "Parts of the corpus",
        "Models learn from train. Validation makes every choice. Test is only reported.",
        pd.DataFrame(
            {"corpus": corpus, "part": part} | summarise(sentences)
            for corpus, parts in results.parts.items()
            for part, sentences in parts.items()
        ),
    )
