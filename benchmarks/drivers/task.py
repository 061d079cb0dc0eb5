"""What every driver is told and reports. Needs nothing but Python."""

import argparse
import json
from pathlib import Path

PARTS = ("train", "validation", "test")
WARMUP, WEIGHT_DECAY = 0.1, 0.01  # As in befund's recipe `bert`.


def parser():
    """The options that `befund train` has too."""
    options = argparse.ArgumentParser()
    options.add_argument("train", type=Path)
    for name in ("validation", "test", "model", "out"):
        options.add_argument(f"--{name}", type=Path, required=True)
    options.add_argument("--epochs", type=int, default=3)
    options.add_argument("--batch-size", type=int, default=16)
    options.add_argument("--learning-rate", type=float, default=5e-5)
    options.add_argument("--seed", type=int, default=1)
    return options


def read(path):
    """Per sentence, its words and its tags."""
    blocks = path.read_text(encoding="utf-8").strip("\n").split("\n\n")
    rows = ([line.split("\t") for line in block.split("\n")] for block in blocks)
    return [tuple(map(list, zip(*sentence, strict=True))) for sentence in rows]


def read_parts(task):
    return {part: read(getattr(task, part)) for part in PARTS}


def report(task, **metrics):
    task.out.mkdir(parents=True, exist_ok=True)
    (task.out / "metrics.json").write_text(json.dumps(metrics))
