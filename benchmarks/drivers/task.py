"""What every driver is given, and what it reports. This needs nothing but Python."""

import argparse
import json
from pathlib import Path

WARMUP, WEIGHT_DECAY = 0.1, 0.01
SEEDS = (1, 2, 3)


def parser():
    options = argparse.ArgumentParser()
    options.add_argument("data", type=Path, help="a folder with train and validation files")
    options.add_argument("--model", type=Path)
    options.add_argument("--out", type=Path, required=True)
    options.add_argument("--runs", type=json.loads, help="each run's hyperparameters and seed")
    return options


def read(path):
    """Each document as its text and the set of its entities."""
    records = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [
        (r["text"], {(e["start"], e["end"], e["label"]) for e in r["entities"]}) for r in records
    ]


def f1(documents, predicted):
    """By exact spans against the whole gold standard, as befund scores."""
    pairs = list(zip((entities for _, entities in documents), predicted, strict=True))
    sizes = sum(len(gold) + len(found) for gold, found in pairs)
    return 2 * sum(len(gold & found) for gold, found in pairs) / max(1, sizes)


def report(task, result):
    task.out.mkdir(parents=True, exist_ok=True)
    (task.out / "result.json").write_text(json.dumps(result))
