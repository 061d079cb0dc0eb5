"""Whole fine-tuning runs: start-up, training, scoring each epoch, test predictions and saving."""

import json
import shutil
from statistics import fmean, geometric_mean, median

from benchmarks import workloads
from benchmarks.measure import BEFUND, driver, heading, row, run, spread

SIZES = {  # Sentences for training, validation and test.
    "BRONCO-like": (320, 70, 70),
    "GPTNERMED": (320, 70, 70),
    "NCBI-disease": (160, 35, 35),
}
EPOCHS = 2


def sides(options):
    known = {
        "befund": driver("direct") if options.random else [*BEFUND, "train", "--recipe", "bert"],
        "befund-fp32": driver("direct", "--fp32"),
        "tuned": driver("trainer", "--tuned"),
        "stock": driver("trainer"),
        "flair": driver("flair_tagger", python=options.flair_python),
    }
    return {name: known[name] for name in dict.fromkeys(["befund", *options.peers])}


def compare(case, commands, arguments, options, scratch):
    """The sides take turns, each round with another seed. Returns each one's median ratio."""
    costs, f1 = {name: [] for name in commands}, {name: [] for name in commands}
    out = scratch / "out"
    for seed in range(1, options.repeats + 1):
        for name, command in commands.items():
            costs[name].append(run([*command, *arguments, "--out", out, "--seed", seed]))
            f1[name].append(100 * json.loads((out / "metrics.json").read_text())["test"]["f1"])
            shutil.rmtree(out)
    ratios = {
        name: [a.seconds / b.seconds for a, b in zip(found, costs["befund"], strict=True)]
        for name, found in costs.items()
    }
    for name, found in costs.items():
        row(
            *(case, name, spread([cost.seconds for cost in found]), spread(ratios[name], 2)),
            f"{max(cost.gigabytes for cost in found):.2f}",
            f"{fmean(f1[name]):.1f} ({' / '.join(f'{value:.1f}' for value in f1[name])})",
        )
    return {name: median(values) for name, values in ratios.items()}


def _heading():
    heading("case", "side", "seconds", "times befund's", "peak GB", "test F1 (by seed)")


def training(options, scratch):
    if options.random:
        model = workloads.random_checkpoint(scratch / "model", options.random)
        sizes = (options.sentences or 6280, *[(options.sentences or 6280) * 15 // 70] * 2)
        cases = {f"random {options.random}": (model, workloads.invented(sum(sizes)), sizes)}
    else:
        cases = {
            f"{model}, {name}": (
                workloads.checkpoint(model),
                workloads.corpus(options.data, name),
                (options.sentences or SIZES[name][0], *SIZES[name][1:]),
            )
            for model in options.models or ["German BERT", "XLM-R base"]
            for name in options.corpora or SIZES
        }
    _heading()
    ratios = []
    for case, (model, sentences, sizes) in cases.items():
        files = workloads.write_parts(scratch, workloads.divide(sentences, sizes))
        arguments = [*files, "--model", model, "--epochs", EPOCHS]
        ratios.append(compare(case, sides(options), arguments, options, scratch))
    for peer in options.peers:
        row("geometric mean", peer, "", f"{geometric_mean(r[peer] for r in ratios):.2f}", "", "")


def accuracy(options, scratch):
    """Enough steps to learn, and enough test sentences to tell."""
    parts = workloads.divide(workloads.corpus(options.data, "GPTNERMED"), (320, 70, 600))
    arguments = [*workloads.write_parts(scratch, parts), "--epochs", 3, "--learning-rate", 1e-4]
    _heading()
    for model in options.models or ["German BERT"]:
        given = [*arguments, "--model", workloads.checkpoint(model)]
        compare(f"{model}, GPTNERMED", sides(options), given, options, scratch)
