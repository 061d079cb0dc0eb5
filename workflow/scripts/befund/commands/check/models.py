"""Finds each checkpoint, text for pre-training and file of word vectors."""

from typing import Any

from befund.commands.check.estimate import Records
from befund.corpus.plain import text_files
from befund.corpus.sentence import Parts
from befund.errors import collect, within
from befund.files import read_text
from befund.study import checkpoints
from befund.study.datasets import require_same_labels
from befund.study.jobs import DownloadJob, GatherJob
from befund.study.plan import Plan
from befund.study.records import read_record
from befund.study.settings import CRF
from befund.training.vectors import read_vectors

WORDS_PER_SENTENCE = 12


def check_models(plan: Plan, parts: dict[str, Parts], records: Records) -> list[str]:
    problems: list[str] = []
    for name, model in plan.sources.models.items():
        with collect(problems):
            where, records[model.output] = _check_model(model)
            print(f"model {name}: {model.checkpoint}, {where}")
    for name, adaptation in plan.sources.adapted.items():
        with collect(problems):
            checkpoints.require_adaptable([adaptation])
            if adaptation.text.path.exists():
                records[adaptation.text.output] = text = _check_text(adaptation.text)
                print(f"model {name}: to be adapted on about {text['train']['tokens']:,} words")
    return problems + _check_baselines(plan, parts)


def _check_model(job: DownloadJob) -> tuple[str, dict[str, Any]]:
    if job.local:
        return "a local folder", checkpoints.measure(job.weights / "config.json")
    if job.output.exists():
        return "downloaded", read_record(job.output)
    commit, _ = checkpoints.look_up(job.checkpoint, job.revision)
    config = checkpoints.remote_config(job.checkpoint, commit)
    return f"on the Hub at {commit[:12]}", checkpoints.measure(config)


def _check_text(job: GatherJob) -> dict[str, Any]:
    """Every file must decode. The sizes are rough: dividing the text is the job's work."""
    words = sum(
        len(read_text(file, job.encoding).split()) for file in text_files(job.path).values()
    )
    sizes = {"tokens": words, "sentences": words // WORDS_PER_SENTENCE + 1}
    return {"train": sizes, "validation": dict.fromkeys(sizes, 0)}


def _check_baselines(plan: Plan, parts: dict[str, Parts]) -> list[str]:
    problems: list[str] = []
    words = {w for found in parts.values() for sentence in found["train"] for w in sentence.tokens}
    for name, vectors in plan.sources.vectors.items():
        if words and vectors.path.exists():
            with collect(problems):
                known = len(read_vectors(vectors.path, words))
                print(f"model {name}: vectors for {known:,} of {len(words):,} distinct words")
    for job in (job for job in plan.runs.values() if job.method == CRF):
        with collect(problems), within(job.title.rpartition(",")[0]):
            require_same_labels([parts[d.key]["train"][0] for d in job.data if d.key in parts])
    return problems
