"""The Hugging Face Trainer at its best: bf16, length grouping, fused AdamW, befund's allocator
settings, and windows over raw text with as many subwords in a batch as befund takes.

It is spared checkpoints, and so the way back to its best epoch.
"""

import json
import math
from time import perf_counter

import torch
import transformers

from befund.engine.hyperparameters import LoopHyperparameters
from befund.engine.memory import tune_allocators
from benchmarks.drivers.precision import has_bf16
from benchmarks.drivers.task import SEEDS, WARMUP, WEIGHT_DECAY, f1, parser, read, report

IGNORED = -100
WINDOW, STRIDE = 128, 16


class Windows:
    """A word is tagged at its first subword, in the first window in which it is no mere context."""

    def __init__(self, documents, tokenizer, tags):
        self.documents, self.tags, self.examples, self.words = documents, tags, [], []
        texts = [text for text, _ in documents]
        encoded = tokenizer(texts, add_special_tokens=False, verbose=False)
        pairs = []
        for owner in range(len(documents)):
            pairs += self._cut(owner, encoded[owner], tokenizer)
        pairs.sort(key=lambda pair: len(pair[0]["labels"]))
        self.examples, self.words = map(list, zip(*pairs, strict=True))

    def _cut(self, owner, encoding, tokenizer):
        """tokenizers 0.23.1 and 0.23.2 lose most overflowing windows, so they are cut here."""
        ids, word_ids, offsets = encoding.ids, encoding.word_ids, encoding.offsets
        extents = {}
        for word, (start, end) in zip(word_ids, offsets, strict=True):
            extents[word] = extents.get(word, (start, end))[0], end
        room, first_own = WINDOW - 2, 0
        for start in range(0, max(1, len(ids) - STRIDE), room - STRIDE):
            end = min(len(ids), start + room)
            limit = end if end == len(ids) else end - STRIDE // 2
            labels, words = [IGNORED] * (end - start), []
            for place in range(first_own, limit):
                if place == 0 or word_ids[place] != word_ids[place - 1]:
                    extent = extents[word_ids[place]]
                    labels[place - start] = self.tags.index(self._tag(owner, extent))
                    words.append((owner, *extent))
            first_own = limit
            if words:
                window = [tokenizer.cls_token_id, *ids[start:end], tokenizer.sep_token_id]
                yield {"input_ids": window, "labels": [IGNORED, *labels, IGNORED]}, words

    def _tag(self, owner, extent):
        around = [e for e in self.documents[owner][1] if e[0] < extent[1] and extent[0] < e[1]]
        if not around:
            return "O"
        start, _, label = max(around, key=lambda entity: (entity[1] - entity[0], entity))
        return f"{'B' if extent[0] <= start else 'I'}-{label}"

    def score(self, outcome):
        best, kept = outcome.predictions.argmax(-1), outcome.label_ids != IGNORED
        tagged = sorted(
            (*word, self.tags[tag])
            for words, row, keep in zip(self.words, best, kept, strict=True)
            for word, tag in zip(words, row[keep], strict=True)
        )
        found, before = [[] for _ in self.documents], None
        for owner, start, end, tag in tagged:
            if tag.startswith("I-") and before == (owner, tag[2:]):
                found[owner][-1] = (found[owner][-1][0], end, tag[2:])
            elif tag != "O":
                found[owner].append((start, end, tag[2:]))
            before = owner, tag[2:]
        return {"f1": f1(self.documents, map(set, found))}


class Trainer(transformers.Trainer):
    def _get_eval_sampler(self, eval_dataset):
        """Grouping by length would shuffle the validation windows, which are already sorted."""
        return torch.utils.data.SequentialSampler(eval_dataset)


class Curve(transformers.TrainerCallback):
    def __init__(self, trial):
        self.trial, self.points = trial, []

    def on_train_begin(self, *_, **__):
        self.start = perf_counter()

    def on_evaluate(self, arguments, state, control, metrics, **_):
        self.points.append((perf_counter() - self.start, metrics["eval_f1"]))
        if self.trial:
            self.trial.report(metrics["eval_f1"], len(self.points))
            control.should_training_stop |= self.trial.should_prune()


class Peer:
    def __init__(self, task):
        self.task, self.tokenizer = task, transformers.AutoTokenizer.from_pretrained(task.model)
        documents = [read(task.data / f"{split}.jsonl") for split in ("train", "validation")]
        labels = sorted({e[2] for split in documents for _, entities in split for e in entities})
        self.tags = ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]
        self.train, self.validation = (Windows(d, self.tokenizer, self.tags) for d in documents)
        subwords = sum(len(example["labels"]) for example in self.train.examples)
        self.batch_size = 4 if subwords > 64 * len(self.train.examples) else 16
        # Compiled code and CUDA graphs need few shapes, and padding costs a GPU little.
        self.padding = WINDOW if task.compile else None

    def run(self, learning_rate, epochs, seed, warmup=WARMUP, trial=None):
        """Returns the seconds and the validation F1 after each epoch."""
        has_gpu = torch.cuda.is_available()
        transformers.set_seed(seed)
        self.model = transformers.AutoModelForTokenClassification.from_pretrained(
            self.task.model, id2label=dict(enumerate(self.tags)), use_kernels=False
        )
        arguments = transformers.TrainingArguments(
            output_dir=self.task.out,
            num_train_epochs=epochs,
            per_device_train_batch_size=self.batch_size,
            per_device_eval_batch_size=(16 if has_gpu else 2) * self.batch_size,
            learning_rate=learning_rate,
            warmup_steps=warmup,
            weight_decay=WEIGHT_DECAY,
            seed=seed,
            eval_strategy="epoch",
            save_strategy="no",
            report_to="none",
            use_cpu=not has_gpu,
            bf16=has_bf16(),
            train_sampling_strategy="group_by_length",
            optim="adamw_torch_fused",
            torch_compile=bool(self.task.compile),
            torch_compile_mode=self.task.compile,
            dataloader_pin_memory=has_gpu,
            logging_nan_inf_filter=False,
            disable_tqdm=True,
        )
        Trainer(
            model=self.model,
            args=arguments,
            train_dataset=self.train.examples,
            eval_dataset=self.validation.examples,
            data_collator=transformers.DataCollatorForTokenClassification(
                self.tokenizer, pad_to_multiple_of=self.padding
            ),
            compute_metrics=self.validation.score,
            callbacks=[curve := Curve(trial)],
        ).train()
        return curve.points

    def study(self, trials, space, first):
        """The curves of a search's trials, and then those of the best trial with each seed."""
        import optuna

        steps, curves = math.ceil(len(self.train.examples) / self.batch_size), []

        def hyperparameters(trial):
            length = LoopHyperparameters(
                epochs=trial.suggest_int("epochs", **space["epochs"]),
                min_steps=trial.suggest_int("min_steps", **space["min_steps"]),
            )
            return {
                "learning_rate": trial.suggest_float("learning_rate", **space["learning_rate"]),
                "epochs": length.count_epochs(steps),
                "warmup": trial.suggest_float("warmup", **space["warmup"]),
            }

        def objective(trial):
            values = hyperparameters(trial)
            curve = self.run(**values, seed=0, trial=trial)
            curves.append(curve)
            if len(curve) < values["epochs"]:
                raise optuna.TrialPruned
            return max(score for _, score in curve)

        search = optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=4),
            pruner=optuna.pruners.MedianPruner(n_startup_trials=3),
        )
        search.enqueue_trial(first | {"learning_rate": 1e-4})
        search.optimize(objective, n_trials=trials)
        best = hyperparameters(optuna.trial.FixedTrial(search.best_params))
        return curves + [self.run(**best, seed=seed) for seed in SEEDS]


def main():
    tune_allocators()
    options = parser()
    options.add_argument("--search", type=json.loads, help="in place of --runs")
    options.add_argument("--compile", choices=["default", "reduce-overhead"])
    task = options.parse_args()
    peer = Peer(task)
    curves = peer.study(**task.search) if task.search else [peer.run(**run) for run in task.runs]
    peer.model.save_pretrained(task.out / "model")
    report(task, curves)


if __name__ == "__main__":
    main()
