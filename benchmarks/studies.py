"""Searches and whole studies through Snakemake, against the stock Trainer with Optuna.

The peer would take hours. It runs a few short trials, and its seconds per epoch are scaled to
the epochs of befund's trials and runs, none of them pruned. Its start-ups are not counted.
"""

import json
import sys

from benchmarks import workloads
from benchmarks.measure import BEFUND, driver, heading, row, run

MODEL = "DistilBERT"
NARROW = {
    "learning_rate": {"low": 1e-5, "high": 5e-4, "step": 1e-5},
    "warmup": {"low": 0.06, "high": 0.1, "step": 0.01},
    "batch_size": {"low": 16, "high": 64, "step": 16},
    "epochs": {"low": 2, "high": 10},
    "weight_decay": {"low": 0, "high": 0.1, "step": 0.01},
}
WIDE = NARROW | {
    "learning_rate": {"low": 1e-5, "high": 1e-1, "step": 1e-5},
    "warmup": {"low": 0, "high": 0.1, "step": 0.01},
    "epochs": {"low": 2, "high": 20},
}
THESIS = {"learning_rate": 5e-5, "epochs": 3}


def study_folder(folder, config):
    run([*BEFUND, "init", folder])
    (folder / "config/config.yaml").write_text(json.dumps(config | {"recipe": "bert"}))
    return [sys.executable, "-m", "snakemake", "--cores", "all"]


def _compare(case, options, scratch, sentences, config, *targets):
    sizes = (sentences, *[sentences * 15 // 70] * 2)
    parts = workloads.divide(workloads.corpus(options.data, "BRONCO-like"), sizes)
    files, model = workloads.write_parts(scratch / "data", parts), workloads.checkpoint(MODEL)
    config |= {"corpora": {"c": {"path": "data"}}, "models": {"m": {"checkpoint": str(model)}}}
    ours = run([*study_folder(scratch, config), *targets], cwd=scratch).seconds

    theirs, counted = 0, []
    for method in ("feature-extraction", "fine-tuning"):
        searches = scratch.glob(f"results/searches/{method}-*/best-of-*.json")
        records = [t for path in searches for t in json.loads(path.read_text())["trials"]]
        runs = scratch.glob(f"results/runs/{method}-*/metrics.json")
        records += [json.loads(path.read_text()) for path in runs]
        if epochs := sum(record["settings"]["epochs"] for record in records):
            trials = [THESIS | {"epochs": 1, "batch_size": size} for size in (16, 48)]
            flags = ["--search", json.dumps(trials), *["--frozen"] * (method != "fine-tuning")]
            run(driver("trainer", *files, "--model", model, "--out", scratch / "peer", *flags))
            each = json.loads((scratch / "peer/metrics.json").read_text())["train_seconds"] / 2
            theirs += epochs * each
            counted.append(f"{epochs} epochs of {method} at {each:.1f} s")
    heading("case", "befund, seconds", "peer, scaled", "ratio", "basis")
    row(case, f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.1f}", "; ".join(counted))


def frozen(options, scratch):
    config = {
        "searches": {"wide": {"trials": 30, "startup_trials": 10, "space": WIDE}},
        "experiments": {"e": {"methods": "feature-extraction", "tuning": "wide"}},
    }
    sentences = options.sentences or 2000
    case = f"frozen search, 30 trials, {sentences} sentences"
    _compare(case, options, scratch, sentences, config, "--until", "search_frozen")


def study(options, scratch):
    """One model's share of the thesis: 3 searches, 15 final runs and the report."""
    frozen_runs = {"methods": "feature-extraction", "tuning": ["default", "narrow", "wide"]}
    config = {
        "searches": {
            "narrow": {"trials": 15, "space": NARROW},
            "wide": {"trials": 15, "space": WIDE},
        },
        "experiments": {
            "frozen": frozen_runs | {"settings": THESIS},
            "fine-tuned": {"tuning": ["default", "narrow"], "settings": THESIS},
        },
    }
    sentences = options.sentences or 210
    _compare(
        f"study, 15 trials a search, {sentences} sentences", options, scratch, sentences, config
    )
