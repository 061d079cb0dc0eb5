"""Tags sentences with a saved model, and reports the seconds after loading and imports."""

import json
import sys
from pathlib import Path
from time import perf_counter

from benchmarks.drivers.task import read


def befund(model, sentences):
    from befund.corpus.sentence import Sentence
    from befund.training.device import choose_hardware
    from befund.training.transformer import TransformerTagger

    hardware = choose_hardware("auto")
    TransformerTagger(model, {"test": [Sentence(0, ["a"], [])]}, hardware, ["A"]).predict("test")
    start = perf_counter()  # It loads and tokenises in one, so its time includes a load.
    parts = {"test": [Sentence(i, words, []) for i, words in enumerate(sentences)]}
    TransformerTagger(model, parts, hardware, ["A", "B", "C"]).predict("test")
    return {"": perf_counter() - start}


def pipeline(model, sentences, *, tuned):
    import torch
    import transformers

    tag = transformers.pipeline(
        "token-classification",
        str(model),
        aggregation_strategy="first",
        dtype=torch.bfloat16 if tuned else torch.float32,
    )
    texts = [" ".join(words) for words in sentences]
    tag(texts[:2])
    seconds = {}
    for batch in (4, 16, 64):
        start = perf_counter()
        tag(sorted(texts, key=len) if tuned else texts, batch_size=batch)
        seconds[batch] = perf_counter() - start
    return seconds


if __name__ == "__main__":
    side, (model, corpus, out) = sys.argv[1], map(Path, sys.argv[2:])
    words = [words for words, _ in read(corpus)]
    found = (
        befund(model, words) if side == "befund" else pipeline(model, words, tuned=side == "tuned")
    )
    out.write_text(json.dumps(found))
