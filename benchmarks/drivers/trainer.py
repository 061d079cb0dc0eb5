"""The Hugging Face Trainer: stock as in its token-classification example, or tuned.

Like befund it scores each epoch, predicts the test part and saves one model. It is spared
checkpoints, and so the way back to its best epoch.
"""

import json
from importlib.util import find_spec
from time import perf_counter

import torch
import transformers

from benchmarks.drivers.task import WARMUP, WEIGHT_DECAY, parser, read_parts, report

IGNORED = -100


def examples(sentences, tokenizer, tags):
    batch = tokenizer([words for words, _ in sentences], is_split_into_words=True, truncation=True)
    made = []
    for row, (_, gold) in enumerate(sentences):
        words = batch.word_ids(row)
        labels = [
            IGNORED if word in (None, before) else tags.index(gold[word])
            for before, word in zip([None, *words], words, strict=False)
        ]
        made.append({name: values[row] for name, values in batch.items()} | {"labels": labels})
    return made


def scorer(tags):
    if not find_spec("seqeval"):  # Timing on random weights needs no score.
        return lambda _: {"f1": 0.0}
    from seqeval.metrics import f1_score

    def score(outcome):
        kept = outcome.label_ids != IGNORED
        gold, found = (
            [[tags[i] for i in row[keep]] for row, keep in zip(side, kept, strict=True)]
            for side in (outcome.label_ids, outcome.predictions.argmax(-1))
        )
        return {"f1": float(f1_score(gold, found, zero_division=0))}

    return score


def arguments(task):
    gpu = torch.cuda.is_available()
    settings = {
        "output_dir": task.out,
        "num_train_epochs": task.epochs,
        "per_device_train_batch_size": task.batch_size,
        "per_device_eval_batch_size": task.batch_size,
        "learning_rate": task.learning_rate,
        "warmup_steps": WARMUP,
        "weight_decay": WEIGHT_DECAY,
        "seed": task.seed,
        "eval_strategy": "epoch",
        "save_strategy": "no",
        "report_to": "none",
        "use_cpu": not gpu,
    }
    if task.tuned:
        settings |= {
            "bf16": gpu or bool(torch.cpu.get_capabilities().get("avx512_bf16")),
            "train_sampling_strategy": "group_by_length",
            "optim": "adamw_torch_fused",
            "per_device_eval_batch_size": 256 if gpu else 32,
            "dataloader_pin_memory": gpu,
            "logging_nan_inf_filter": False,
            "disable_tqdm": True,
        }
    return transformers.TrainingArguments(**settings)


def search(trainer, task):
    """`--search` lists each trial's settings, so that both sides do the same trials."""
    import optuna

    trials = json.loads(task.search)
    names = {
        "learning_rate": "learning_rate",
        "epochs": "num_train_epochs",
        "batch_size": "per_device_train_batch_size",
    }
    start = perf_counter()
    best = trainer.hyperparameter_search(
        hp_space=lambda trial: {new: trials[trial.number][old] for old, new in names.items()},
        compute_objective=lambda metrics: metrics["eval_f1"],
        n_trials=len(trials),
        direction="maximize",
        backend="optuna",
        pruner=optuna.pruners.NopPruner(),
    )
    report(task, validation={"f1": best.objective}, train_seconds=perf_counter() - start)


def main():
    options = parser()
    options.add_argument("--tuned", action="store_true")
    options.add_argument("--frozen", action="store_true")
    options.add_argument("--search", metavar="JSON")
    task = options.parse_args()
    parts = read_parts(task)
    tags = sorted({tag for part in parts.values() for _, gold in part for tag in gold})
    tokenizer = transformers.AutoTokenizer.from_pretrained(task.model)
    data = {name: examples(sentences, tokenizer, tags) for name, sentences in parts.items()}
    if task.tuned:
        for part in ("validation", "test"):
            data[part].sort(key=lambda example: len(example["labels"]))

    def load():
        model = transformers.AutoModelForTokenClassification.from_pretrained(
            task.model, id2label=dict(enumerate(tags))
        )
        model.base_model.requires_grad_(not task.frozen)
        return model

    transformers.set_seed(task.seed)
    trainer = transformers.Trainer(
        **{"model_init": load} if task.search else {"model": load()},
        args=arguments(task),
        train_dataset=data["train"],
        eval_dataset=data["validation"],
        processing_class=tokenizer,
        data_collator=transformers.DataCollatorForTokenClassification(tokenizer),
        compute_metrics=scorer(tags),
    )
    if task.search:
        search(trainer, task)
        return
    start = perf_counter()
    trainer.train()
    seconds = perf_counter() - start
    trainer.save_model()
    f1 = trainer.predict(data["test"]).metrics["test_f1"]
    report(task, test={"f1": f1}, train_seconds=seconds)


if __name__ == "__main__":
    main()
