"""What runs on the login node: converting, splitting, planning and reporting."""

import json
import random
import sys
from itertools import cycle, islice
from time import perf_counter

import numpy as np

from befund.scoring.uncertainty import Resampling
from benchmarks import workloads
from benchmarks.measure import BEFUND, ROOT, heading, row, run, spread
from benchmarks.studies import study_folder

MODELS = {"m": {"checkpoint": "deepset/gbert-base"}}


def _time(what, options, command, cwd=None):
    costs = [run(command, cwd) for _ in range(options.repeats)]
    row(what, spread([cost.seconds for cost in costs], 2), f"{max(c.gigabytes for c in costs):.2f}")


def _sentences(options, tokens):
    """GPTNERMED over and over, with one word of each sentence made new."""
    source, rng = workloads.corpus(options.data, "GPTNERMED"), random.Random(0)
    count = round(tokens * len(source) / sum(len(s.tokens) for s in source))
    for sentence in islice(cycle(source), count):
        first, *others = sentence.tokens
        yield sentence._replace(tokens=[f"{first}-{rng.randrange(10**4)}", *others])


def _raw_text(path, sentences):
    """Documents of 100 sentences, without tokens or sentence boundaries."""
    from befund.corpus.document import from_sentences

    with path.open("w") as file:
        while group := list(islice(sentences, 100)):
            document = from_sentences(None, group)
            spans = [[*entity.pieces[0], entity.label] for entity in document.entities]
            file.write(json.dumps({"text": document.text, "spans": spans}) + "\n")
    return path


def scale(options, scratch):
    heading("what", "seconds", "peak GB")
    _time("befund --help", options, [*BEFUND, "--help"])
    for tokens in (200_000, 2_000_000):
        folder = scratch / str(tokens)
        workloads.write_conll(folder / "corpus.conll", _sentences(options, tokens))
        snakemake = study_folder(
            folder, {"corpora": {"c": {"path": "corpus.conll"}}, "models": MODELS}
        )
        fresh = ["sh", "-c", 'rm -rf results && exec "$@"', "sh", *snakemake, "corpora"]
        _time(f"convert and split {tokens:,} tokens of CoNLL, by Snakemake", options, fresh, folder)
    text = _raw_text(scratch / "text.jsonl", _sentences(options, 2_000_000))
    convert = [
        *BEFUND,
        "convert",
        text,
        "--out",
        scratch / "a.parquet",
        "--bigbio",
        scratch / "b.parquet",
    ]
    _time("convert 2,000,000 tokens of raw text", options, convert)

    experiments = {"e": {"tuning": "default", "seeds": list(range(1000))}}
    corpora = {"c": {"path": str(ROOT / "config/demo/letters")}}
    config = {"corpora": corpora, "models": MODELS, "experiments": experiments}
    snakemake = study_folder(scratch / "plan", config)
    _time("dry run of 1,000 training jobs", options, [*snakemake, "-n"], scratch / "plan")

    run([sys.executable, ROOT / "tests/invented.py", scratch / "thesis"])
    _time("report of 96 runs, 30 labels", options, [*BEFUND, "report"], scratch / "thesis")
    counts = np.random.default_rng(0).integers(1, 5, (33, 3, 1346, 2)).astype(float)
    start = perf_counter()
    Resampling([*counts, counts[0, :1]])
    row("10,000 resamples of 1,346 sentences for 100 runs", f"{perf_counter() - start:.2f}", "")
