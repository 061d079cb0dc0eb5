"""Records real learning curves for every point of a grid, for searches to be replayed on."""

import json
from itertools import product
from pathlib import Path

from befund.study.settings import Settings
from benchmarks import workloads

FILE = Path(__file__).with_suffix(".jsonl")
GRID = {
    "learning_rate": [2e-5, 5e-5, 1.25e-4, 3.125e-4, 7.8125e-4],
    "epochs": [2, 4, 6, 8],
    "batch_size": [16, 48],
}


def load():
    rows = map(json.loads, FILE.read_text().splitlines() if FILE.exists() else [])
    return {tuple(row[setting] for setting in GRID): row for row in rows}


def record(data):
    from befund.training.device import choose_hardware
    from befund.training.loop import train
    from befund.training.transformer import TransformerTagger

    parts = workloads.divide(workloads.corpus(data, "GPTNERMED"), (288, 240, 1))
    tagger = TransformerTagger(workloads.checkpoint("MiniLM"), parts, choose_hardware("auto"))
    pretrained = tagger.snapshot()
    for point in product(*GRID.values()):
        if point not in load():
            settings = Settings(**dict(zip(GRID, point, strict=True)))
            tagger.restore(pretrained)
            curve = list(train(tagger, settings, seed=0))
            line = settings.in_use() | {
                "steps": curve[-1].steps,
                "loss": [round(epoch.loss, 4) for epoch in curve],
                "validation_f1": [round(epoch.validation_f1, 4) for epoch in curve],
            }
            with FILE.open("a") as file:
                file.write(json.dumps(line) + "\n")
