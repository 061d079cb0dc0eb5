"""Flair's fine-tuning, as its tutorial sets it up for transformers, with mixed precision."""

import csv
from time import perf_counter

import flair
from flair.datasets import ColumnCorpus
from flair.embeddings import TransformerWordEmbeddings
from flair.models import SequenceTagger
from flair.trainers import ModelTrainer

from befund.engine.memory import tune_allocators
from benchmarks.drivers.precision import has_bf16
from benchmarks.drivers.task import WARMUP, WEIGHT_DECAY, parser, report


def train(task, learning_rate, epochs, seed):
    flair.set_seed(seed)
    corpus = ColumnCorpus(
        task.data,
        {0: "text", 1: "ner"},
        train_file="train.conll",
        dev_file="validation.conll",
        column_delimiter="\t",
        comment_symbol=None,
        sample_missing_splits=False,
    )
    tagger = SequenceTagger(
        TransformerWordEmbeddings(str(task.model), layers="-1", fine_tune=True),
        corpus.make_label_dictionary("ner", add_unk=False),
        "ner",
        use_crf=False,
        use_rnn=False,
        reproject_embeddings=False,
    )
    start = perf_counter()
    ModelTrainer(tagger, corpus).fine_tune(
        task.out,
        learning_rate=learning_rate,
        mini_batch_size=16,
        eval_batch_size=32,
        max_epochs=epochs,
        warmup_fraction=WARMUP,
        weight_decay=WEIGHT_DECAY,
        use_amp=has_bf16(),
        save_final_model=False,
    )
    seconds = perf_counter() - start
    with (task.out / "loss.tsv").open() as file:
        return [
            (seconds, max(float(row["DEV_F1"]) for row in csv.DictReader(file, delimiter="\t")))
        ]


if __name__ == "__main__":
    tune_allocators()
    task = parser().parse_args()
    report(task, [train(task, **run) for run in task.runs])
