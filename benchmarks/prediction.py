"""Tagging, against `transformers.pipeline`: as it comes, and in bf16 on sorted sentences."""

import json

from benchmarks import workloads
from benchmarks.measure import driver, heading, row, run, spread


def prediction(options, scratch):
    heading("case", "side", "best batch", "seconds", "times befund's")
    for model in options.models or ["German BERT"]:
        for name in options.corpora or ["BRONCO-like"]:
            sentences = workloads.corpus(options.data, name)[-(options.sentences or 600) :]
            files = workloads.write_conll(scratch / "text.conll", sentences), scratch / "seconds"
            best = {side: [] for side in ("befund", "stock", "tuned")}
            for _ in range(options.repeats):
                for side, found in best.items():
                    run(driver("tagging", side, workloads.checkpoint(model), *files))
                    found.append(min((s, b) for b, s in json.loads(files[1].read_text()).items()))
            for side, found in best.items():
                ratios = [a / b for (a, _), (b, _) in zip(found, best["befund"], strict=True)]
                seconds = spread([seconds for seconds, _ in found])
                row(f"{model}, {name}", side, min(found)[1], seconds, spread(ratios, 2))
