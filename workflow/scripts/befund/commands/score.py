"""`befund score`."""

import json
from argparse import Namespace

from befund.corpus.options import ReadOptions
from befund.corpus.read import read_corpora
from befund.corpus.sentence import ALL_LABELS
from befund.scoring.compare import compare
from befund.scoring.fair import OUTCOMES


def run(arguments: Namespace) -> None:
    paths = [arguments.gold, arguments.predicted]
    scores = compare(*read_corpora(paths, ReadOptions.of(arguments)))
    if arguments.json:
        print(json.dumps(scores, indent=2))
        return
    rows = scores["strict"]["labels"] | {ALL_LABELS: scores["strict"]}
    width = max(map(len, ["label", *rows]))
    print(f"{'label':{width}}  precision     recall         F1    support")
    for label, row in rows.items():
        cells = "".join(f"{100 * row[name]:11.2f}" for name in ("precision", "recall", "f1"))
        print(f"{label:{width}}{cells}{row['support']:11}")
    counts = ", ".join(f"{name.upper()} {scores['fair'][name]}" for name in OUTCOMES)
    print(f"FairEval F1 {100 * scores['fair']['f1']:.2f} ({counts})")
