"""transformers' pipeline on a folder of texts: batched, with a stride, and in bf16 if it can."""

import json
import sys
from pathlib import Path

import torch
import transformers

from befund.engine.memory import tune_allocators
from benchmarks.drivers.precision import has_bf16

if __name__ == "__main__":
    tune_allocators()
    model, folder, out, batch_size = sys.argv[1:]
    window = json.loads(Path(model, "config.json").read_text())["befund"]["context"]
    tag = transformers.pipeline(
        "token-classification",
        model,
        tokenizer=transformers.AutoTokenizer.from_pretrained(model, model_max_length=window),
        aggregation_strategy="first",
        stride=window // 8,
        dtype=torch.bfloat16 if has_bf16() else torch.float32,
        model_kwargs={"use_kernels": False},
    )
    files = sorted(Path(folder).glob("*.txt"))
    texts = [file.read_bytes().decode() for file in files]
    with Path(out).open("w") as target:
        for file, text, found in zip(
            files, texts, tag(texts, batch_size=int(batch_size)), strict=True
        ):
            entities = [
                {"start": e["start"], "end": e["end"], "label": e["entity_group"]} for e in found
            ]
            print(
                json.dumps({"document": file.name, "text": text, "entities": entities}), file=target
            )
