"""python -m benchmarks.speed {run,study,predict} --data FOLDER: befund beside its peers.

Each side is a process of its own, and the sides take turns.
"""

import argparse
import csv
import json
import math
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median, stdev

from befund.methods.finetuning import FineTuningHyperparameters
from benchmarks import workloads
from benchmarks.drivers.task import SEEDS
from benchmarks.measure import BEFUND, driver, heading, row, run

LEARNING_RATES = (5e-5, 1e-4, 2e-4)
SENTENCES = 2000


def train(data, model, out):
    """A run of `befund train` with its defaults. Returns its curve."""
    files = [data / f"{split}.jsonl" for split in ("train", "validation", "test")]
    splits = [files[0], "--validation", files[1], "--test", files[2]]
    cost = run([*BEFUND, "train", *splits, "--model", model, "--out", out])
    curve = json.loads((out / "metrics.json").read_text())["curve"]
    return [(epoch["seconds"], epoch["validation_f1"]) for epoch in curve], cost


def peer(name, data, model, scratch, *options, python=sys.executable):
    cost = run(
        driver(name, data, "--model", model, "--out", scratch / name, *options, python=python)
    )
    curves = json.loads((scratch / name / "result.json").read_text())
    shutil.rmtree(scratch / name)
    return curves, cost


def best(curve):
    return max(score for _, score in curve)


def one_run(options, scratch):
    """Seconds are those of training and validation. Each peer trains for befund's epochs."""
    model = workloads.checkpoint(options.model)
    heading("corpus", "side", "seconds", "validation F1", "befund reaches it after", "ratio", "GB")
    for name in options.corpora:
        splits = workloads.splits(options.data, name, options.sentences)
        data = workloads.write_splits(scratch / name, *splits)
        ours, cost = train(data, model, data / "befund")
        row(
            name,
            "befund",
            f"{ours[-1][0]:.0f}",
            f"{100 * best(ours):.1f}",
            "",
            "",
            f"{cost.gigabytes:.1f}",
        )
        runs = [{"learning_rate": rate, "epochs": len(ours), "seed": 1} for rate in LEARNING_RATES]
        for side in options.peers:
            python = options.flair_python if side == "flair_tagger" else sys.executable
            curves, cost = peer(
                side, data, model, scratch, "--runs", json.dumps(runs), python=python
            )
            theirs = max(curves, key=best)
            seconds, reached = theirs[-1][0], [at for at, score in ours if score >= best(theirs)]
            outcome = (
                [f"{reached[0]:.0f}", f"{seconds / reached[0]:.1f}"] if reached else ["never", ""]
            )
            scores = (
                f"{100 * best(theirs):.1f} of {', '.join(f'{100 * best(c):.1f}' for c in curves)}"
            )
            row(name, side, f"{seconds:.0f}", scores, *outcome, f"{cost.gigabytes:.1f}")


def search_settings(share):
    """befund's built-in ranges and defaults, with this share of their `min_steps`."""
    defaults, declared = FineTuningHyperparameters(), FineTuningHyperparameters.declarations()
    space = {
        name: {"low": entry.search.low, "high": entry.search.high, "log": entry.search.log}
        for name, entry in declared.items()
        if entry.search
    }
    for end in ("low", "high"):
        space["min_steps"][end] = round(share * space["min_steps"][end])
    first = {"epochs": defaults.epochs, "warmup": defaults.warmup}
    return space, first | {"min_steps": round(share * defaults.min_steps)}


def befund_study(folder, model, search, first):
    """Returns the seconds, the epochs of the search, and each seed's seconds and F1."""
    config = {
        "corpora": {"corpus": {"path": "data", "format": "jsonl"}},
        "models": {"model": {"checkpoint": str(model), "defaults": first}},
        "searches": {"search": search},
        "experiments": {"tuned": {"tuning": "search"}},
    }
    (folder / "config/config.yaml").write_text(json.dumps(config))
    seconds = run([sys.executable, "-m", "snakemake", "--cores", "all"], cwd=folder).seconds
    with (folder / "results/tables/trials.csv").open(encoding="utf-8-sig") as file:
        epochs = sum(int(trial["epochs run"]) for trial in csv.DictReader(file))
    records = (json.loads(f.read_text()) for f in folder.glob("results/runs/*/metrics.json"))
    return seconds, epochs, [(r["curve"][-1]["seconds"], r["validation"]["f1"]) for r in records]


def trainer_study(folder, model, search, first):
    settings = json.dumps(search | {"first": first})
    curves, cost = peer("trainer", folder / "data", model, folder, "--search", settings)
    trials, seeds = curves[: -len(SEEDS)], curves[-len(SEEDS) :]
    return cost.seconds, sum(map(len, trials)), [(curve[-1][0], best(curve)) for curve in seeds]


def study(options, scratch):
    """A search and three seeds, as whole processes. befund's time includes its report.

    With fewer sentences, `min_steps` and the validation split shrink in proportion. Otherwise a
    smaller corpus would only get more epochs, and take just as long.
    """
    model, share = workloads.checkpoint(options.model), min(1, options.sentences / SENTENCES)
    space, first = search_settings(share)
    search = {"trials": options.trials, "space": space}
    heading("corpus", "side", "seconds", "epochs of the search", "seeds' seconds", "their F1")
    for name in options.corpora:
        folder = scratch / name
        run([*BEFUND, "init", folder])
        train, validation = workloads.splits(options.data, name, options.sentences)
        validation = validation[: math.ceil(share * len(validation))]
        for file in workloads.write_splits(folder / "data", train, validation).glob("*.conll"):
            file.unlink()
        for side, run_study in {"befund": befund_study, "trainer": trainer_study}.items():
            seconds, epochs, seeds = run_study(folder, model, search, first)
            times = ", ".join(f"{time:.0f}" for time, _ in seeds)
            scores = [100 * score for _, score in seeds]
            f1 = f"{fmean(scores):.1f} ± {stdev(scores):.1f}"
            row(name, side, f"{seconds:.0f}", epochs, times, f1)


def predict(options, scratch):
    """Whole processes on raw letters, with the same trained model."""
    data = workloads.write_splits(scratch, *workloads.splits(options.data, "GraSCCo", 200))
    files = [
        data / "train.jsonl",
        "--validation",
        data / "test.jsonl",
        "--test",
        data / "test.jsonl",
    ]
    model, out = workloads.checkpoint(options.model), scratch / "found.jsonl"
    run([*BEFUND, "train", *files, "--model", model, "--epochs", 3, "--out", scratch / "trained"])
    model, letters = scratch / "trained/model", workloads.letters(options.data)
    heading("letters", "side", "seconds", "ratio", "GB")
    for count in (1, len(letters)):
        (folder := scratch / f"{count} letters").mkdir()
        for number, letter in enumerate(letters[:count]):
            (folder / f"{number}.txt").write_bytes(letter.text.encode())
        sides = {"befund": [*BEFUND, "predict", model, folder, "--out", out]}
        sides |= {
            f"pipeline, batch {n}": driver("pipeline", model, folder, out, n) for n in (4, 16)
        }
        costs = {side: [] for side in sides}
        for _ in range(3):
            for side, command in sides.items():
                costs[side].append(run(command))
                out.unlink()
        seconds = {side: median(cost.seconds for cost in found) for side, found in costs.items()}
        for side, found in costs.items():
            ratio = seconds[side] / seconds["befund"]
            row(count, side, f"{seconds[side]:.1f}", f"{ratio:.2f}", f"{found[0].gigabytes:.1f}")


if __name__ == "__main__":
    benchmarks = {"run": one_run, "study": study, "predict": predict}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    add = parser.add_argument
    add("name", choices=benchmarks)
    add("--data", type=lambda path: Path(path).resolve(), required=True, help="the public corpora")
    add("--model", choices=workloads.MODELS, default="DistilBERT")
    add("--corpora", nargs="+", choices=workloads.CORPORA, default=workloads.CORPORA)
    add("--sentences", type=int, default=SENTENCES, help="to train on")
    add("--trials", type=int, default=10)
    add(
        "--peers",
        nargs="*",
        choices=["trainer", "flair_tagger", "spacy_tagger"],
        default=["trainer"],
    )
    add("--flair-python", default=sys.executable, help="of an environment that has Flair")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="befund-") as scratch:
        benchmarks[arguments.name](arguments, Path(scratch))
