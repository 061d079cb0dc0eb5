"""Every command and every rule, on a small and a large input.

The model is tiny and random, so that the figures show what befund adds to a model's own work.
"""

import json
import shutil
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path

from befund.corpus.options import ReadOptions
from befund.corpus.read import read_whole
from befund.study.jobs import LearningJob
from befund.study.plan import read_plan
from befund.study.recipes import pin_recipe
from benchmarks import workloads
from benchmarks.measure import BEFUND, heading, row, run

BRIEF = {"epochs": 1, "batch_size": 64}
CONFIG = {
    "corpora": {"c": {"path": "data/corpus.conll"}},
    "models": {
        "tiny": {"checkpoint": "../model", "defaults": BRIEF},
        "adapted": {"base": "tiny", "adapt": {"text": "data/text.txt", "settings": BRIEF}},
        "CRF": {"architecture": "crf", "defaults": {"iterations": 10}},
    },
    "searches": {"search": {"trials": 2, "space": {"warmup": {"low": 0, "high": 0.2}}}},
    "experiments": {
        "tuned": {"models": "tiny", "tuning": "search", "seeds": 1},
        "others": {
            "models": ["adapted", "CRF"],
            "methods": "feature-extraction",
            "tuning": "default",
            "seeds": 1,
        },
    },
}


def _study(sentences):
    """Yields each command with its name, when those before it have run."""
    yield "init", ["init", "."]
    Path("config/config.yaml").write_text(json.dumps(CONFIG))
    corpus = workloads.write_conll(Path("data/corpus.conll"), sentences)
    Path("data/text.txt").write_text("\n".join(" ".join(s.tokens) for s in sentences))
    yield "convert", ["convert", corpus, "--out", "corpus.parquet"]
    yield "check", ["check"]
    pin_recipe((plan := read_plan([])).results)
    for job in plan.jobs():
        name = f"rule {job.step}" + (f", {job.method}" if isinstance(job, LearningJob) else "")
        yield name, ["job", job.step, job.model_dump_json()]
    for name in ("report", "status", "clean", "mlflow"):
        yield name, [name]
    yield "export", ["export", "--model", "tiny", "--out", "best"]
    yield "predict", ["predict", "best", corpus, "--out", "found.conll"]
    yield "score", ["score", corpus, "found.conll"]
    [data] = plan.splits.values()
    parts = [
        data.part("train"),
        "--validation",
        data.part("validation"),
        "--test",
        data.part("test"),
    ]
    brief = ["--epochs", 1, "--batch-size", 64]
    yield "train", ["train", *parts, "--model", "../model", *brief, "--out", "trained"]


def commands(options, scratch):
    workloads.random_checkpoint(scratch / "model", "tiny")
    columns = {}
    for path in ("ncbi-disease/brat-test", "multiconer2-de"):
        sentences = read_whole(options.data / path, ReadOptions()).sentences
        if columns:
            sentences += read_whole(options.data / "bc5cdr", ReadOptions()).sentences
            sentences += read_whole(options.data / "ncbi-disease/conll", ReadOptions()).sentences
        (folder := scratch / str(len(columns))).mkdir()
        with chdir(folder):
            costs = {name: run([*BEFUND, *command]) for name, command in _study(sentences)}
        columns[f"{sum(len(s.tokens) for s in sentences):,} tokens"] = costs
    heading("what", *(f"{size}: seconds, GB" for size in columns))
    for name in costs:
        row(name, *(f"{c[name].seconds:.1f}, {c[name].gigabytes:.1f}" for c in columns.values()))


def letters(options, scratch):
    """`befund predict` on folders of GraSCCo's letters, over and over."""
    corpus = read_whole(options.data / "grascco-phi/json", ReadOptions())
    part = workloads.write_conll(scratch / "part.conll", corpus.sentences[:100])
    heading("model", "letters", "seconds", "peak GB")
    for name, counts in {"tiny": (1000, 10_000), "German BERT": (1, 63)}.items():
        base = (
            workloads.random_checkpoint(scratch / name, name)
            if name == "tiny"
            else workloads.checkpoint(name)
        )
        model, files = scratch / f"trained {name}", [part, "--validation", part, "--test", part]
        run([*BEFUND, "train", *files, "--model", base, "--epochs", 1, "--out", model])
        for count in counts:
            (folder := scratch / "letters").mkdir()
            for number, document in enumerate(islice(cycle(corpus.standoff), count)):
                (folder / f"{number}.txt").write_text(document.text)
            cost = run([*BEFUND, "predict", model, folder, "--out", folder / "found.jsonl"])
            row(name, f"{count:,}", f"{cost.seconds:.1f}", f"{cost.gigabytes:.2f}")
            shutil.rmtree(folder)
