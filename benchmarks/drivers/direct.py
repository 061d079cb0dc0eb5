"""befund's `training` alone, which needs no more than torch and transformers."""

from dataclasses import replace

from befund.corpus.sentence import Sentence
from befund.corpus.tags import parse_tag, to_spans
from befund.study.settings import Settings
from befund.training.device import choose_hardware
from befund.training.run import final_run
from befund.training.transformer import TransformerTagger
from benchmarks.drivers.task import parser, read_parts, report


def sentences(rows):
    return [
        Sentence(number, words, to_spans(list(map(parse_tag, tags)))[0])
        for number, (words, tags) in enumerate(rows)
    ]


def main():
    options = parser()
    options.add_argument("--fp32", action="store_true", help="as without bf16 hardware")
    task = options.parse_args()
    hardware = choose_hardware("auto")
    parts = {part: sentences(rows) for part, rows in read_parts(task).items()}
    tagger = TransformerTagger(
        task.model, parts, replace(hardware, bf16=hardware.bf16 and not task.fp32)
    )
    outcome = final_run(
        tagger, Settings(task.learning_rate, task.epochs, task.batch_size), task.seed
    )
    tagger.save(task.out / "model")
    report(task, **outcome.record)


if __name__ == "__main__":
    main()
