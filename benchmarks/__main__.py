"""python -m benchmarks [NAME...] --data FOLDER"""

import argparse
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "workflow/scripts"))  # Runs uninstalled too.

MODULES = {
    "training": "training",
    "accuracy": "training",
    "prediction": "prediction",
    "frozen": "studies",
    "study": "studies",
    "pruning": "pruning",
    "scale": "scale",
    "commands": "commands",
    "letters": "commands",
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(MODULES)}")
    add("--data", type=Path, default=os.environ.get("BEFUND_REFERENCE_DATA"), help="public corpora")
    add("--repeats", type=int, default=3)
    peers = ["tuned", "stock", "flair", "befund-fp32"]
    add("--peers", nargs="*", choices=peers, default=peers[:2])
    add("--flair-python", default=sys.executable, help="of an environment that has Flair")
    add("--models", nargs="+", help="names in workloads.py")
    add("--corpora", nargs="+", help="names in training.py")
    add("--sentences", type=int, help="to train on")
    add("--random", choices=["tiny", "base", "large"], help="train on random weights and words")
    add("--record", action="store_true", help="pruning: train the missing curves first")
    options = parser.parse_args()
    options.data = options.data and options.data.resolve()
    if unknown := set(options.names) - set(MODULES):
        parser.error(f"no benchmark {', '.join(unknown)}")
    for name in options.names or (["training"] if options.random else MODULES):
        with tempfile.TemporaryDirectory(prefix="befund-") as scratch:
            getattr(import_module(f"benchmarks.{MODULES[name]}"), name)(options, Path(scratch))


main()
