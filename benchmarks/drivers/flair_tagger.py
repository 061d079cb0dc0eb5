"""Flair's fine-tuning, as its tutorial sets it up for transformers, with mixed precision."""

from time import perf_counter

import flair
from flair.datasets import ColumnCorpus
from flair.embeddings import TransformerWordEmbeddings
from flair.models import SequenceTagger
from flair.trainers import ModelTrainer

from benchmarks.drivers.task import WARMUP, WEIGHT_DECAY, parser, report


def main():
    task = parser().parse_args()
    flair.set_seed(task.seed)
    corpus = ColumnCorpus(
        task.train.parent,
        {0: "text", 1: "ner"},
        train_file=task.train,
        dev_file=task.validation,
        test_file=task.test,
        column_delimiter="\t",
        comment_symbol=None,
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
    outcome = ModelTrainer(tagger, corpus).fine_tune(
        task.out,
        learning_rate=task.learning_rate,
        mini_batch_size=task.batch_size,
        eval_batch_size=task.batch_size,
        max_epochs=task.epochs,
        warmup_fraction=WARMUP,
        weight_decay=WEIGHT_DECAY,
        use_amp=True,
    )
    report(task, test={"f1": outcome["test_score"]}, train_seconds=perf_counter() - start)


if __name__ == "__main__":
    main()
