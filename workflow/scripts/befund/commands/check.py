"""`befund check`."""

import shutil
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any

from befund.corpus.align import count_mentions
from befund.corpus.parquet import read_sentences
from befund.corpus.plain import text_files
from befund.corpus.read import read_whole
from befund.corpus.segment import JOINED
from befund.corpus.sentence import Parts, Sentence, count_labels, describe, summarise
from befund.errors import BefundError, collect, raise_problems, suggest, within
from befund.files import read_text
from befund.study import checkpoints, resources
from befund.study.cluster import check_cluster
from befund.study.datasets import make_parts, require_same_labels, shared_sentences
from befund.study.jobs import ConvertJob, DownloadJob, GatherJob
from befund.study.load import load_config
from befund.study.plan import Plan
from befund.study.records import read_record
from befund.study.settings import CRF
from befund.training.vectors import read_vectors

WORDS_PER_SENTENCE = 12

Records = dict[Path, dict[str, Any]]  # What the jobs with these outputs will write.


def run(arguments: Namespace) -> None:
    plan = Plan(load_config(arguments.config))
    problems = list(plan.sources.missing.values())
    records: Records = {}
    parts: dict[str, Parts] = {}  # By the key of their split.
    for name, job in plan.sources.corpora.items():
        if name not in plan.sources.missing:
            with collect(problems):
                sentences, notes = _read(name, job)
                problems += _wrong_totals(name, sentences, notes, plan.config.corpora[name].totals)
                problems += _divide(plan, name, sentences, parts, records)
    problems += _check_pairs(plan, parts)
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
    problems += _check_baselines(plan, parts)
    with collect(problems):
        print(f"cluster: {check_cluster(needs_gpu=plan.config.device != 'cpu')}")
    due = Counter(job.step for job in plan.jobs() if not job.result.exists())
    print(f"plan: {plan.summary()}, with the defaults of the recipe {plan.recipe}")
    print(f"jobs to run: {', '.join(f'{n} {step}' for step, n in due.items()) or 'none'}")
    if all(
        job.output in records
        for job in (*plan.splits.values(), *plan.texts.values(), *plan.downloads.values())
    ):
        with collect(problems):
            _estimate(plan, records)
    print(end="", flush=True)
    raise_problems(list(dict.fromkeys(problems)))
    print("no problems found")


def _read(name: str, job: ConvertJob) -> tuple[list[Sentence], dict[str, int]]:
    if job.output.exists():
        sentences, notes = read_sentences(job.sentences), read_record(job.output)["notes"]
    else:
        corpus = read_whole(job.path, job.options)
        sentences, notes = corpus.sentences, +corpus.notes
    print(f"corpus {name}: {describe(sentences)}")
    _tell(notes)
    return sentences, notes


def _tell(notes: dict[str, int]) -> None:
    for cause, count in sorted(notes.items()):
        print(f"  {cause}: {count:,}")


def _wrong_totals(
    name: str, sentences: list[Sentence], notes: dict[str, int], totals: dict[str, int]
) -> list[str]:
    """A label's total counts its entities as annotated, before any overlap is resolved."""
    entities = {(s.file, s.source, m.entity): m.label for s in sentences for m in s.mentions or []}
    found = Counter(entities.values()) or count_mentions(sentences)
    found.update(summarise(sentences) | {"entities": found.total()})
    # Published totals count sentences before any were joined.
    found["sentences"] += notes.get(JOINED, 0)
    return [
        f"corpora.{name}: {found[what]:,} {what} were read, but `totals` expects {expected:,}"
        + ("" if what in found else f"; {suggest(what, found)}")
        for what, expected in totals.items()
        if found[what] != expected
    ]


def _divide(
    plan: Plan, name: str, sentences: list[Sentence], parts: dict[str, Parts], records: Records
) -> list[str]:
    problems: list[str] = []
    for (corpus, alignment, fold), job in plan.sources.datasets.items():
        if corpus != name:
            continue
        with collect(problems):
            found, description = make_parts(job, sentences)
            parts[job.key], records[job.output] = found, description
            labels = {label for members in found.values() for label in count_labels(members)}
            view = f"aligned as {alignment}, " * bool(alignment) + (
                f"fold {fold[0]}, " if fold else ""
            )
            print(f"  {view}{description['how']}")
            _tell(description["notes"])
            for part, members in found.items():
                if members:
                    print(f"    {part}: {describe(members)}")
                if members and (absent := labels - count_labels(members).keys()):
                    effect = "never learnt" if part == "train" else "not scored there"
                    print(
                        f"warning: absent from {part}, and so {effect}: {', '.join(sorted(absent))}"
                    )
    return problems


def _check_pairs(plan: Plan, parts: dict[str, Parts]) -> list[str]:
    """Each corpus that is trained on, against each other one that its models are tested on."""
    pairs = {
        (source, target, fold.data[source].key, fold.data[target].key)
        for condition in plan.conditions
        for fold in condition.folds
        for source in condition.train
        for target in condition.tests
        if source != target and {fold.data[source].key, fold.data[target].key} <= parts.keys()
    }
    problems, warnings = [], []
    for source, target, *keys in sorted(pairs):
        train, test = parts[keys[0]]["train"], parts[keys[1]]["test"]
        if copies := sum(shared_sentences(test, train)):
            warnings.append(
                f"warning: {copies:,} of the {len(test):,} test sentences of {target} "
                f"occur in the train part of {source}"
            )
        if set(train[0].annotated or []).isdisjoint(test[0].annotated or []):
            first, second = sorted([source, target])
            problems.append(f"{first} and {second} have no label in common; add an `alignment`")
    for warning in dict.fromkeys(warnings):
        print(warning)
    return problems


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


def _estimate(plan: Plan, records: Records) -> None:
    jobs = [job for job in plan.jobs() if isinstance(job, resources.HeavyJob)]
    due = [resources.Needs(job, records.__getitem__) for job in jobs if not job.result.exists()]
    gpu, cpu = (sum(n.seconds() for n in due if n.on_gpu == on) / 3600 for on in (True, False))
    print(
        f"estimate: {gpu:.2g} GPU hours and {cpu:.2g} CPU hours, without start-up or pruning\n"
        f"  basis, assumed and not measured: {resources.SUBWORDS_PER_TOKEN} subwords a token; "
        f"a GPU does {resources.GPU_FLOPS / 1e12:g} TFLOP/s and spends "
        f"{1000 * resources.GPU_SECONDS_PER_LAYER:g} ms a layer and step, a CPU does "
        f"{resources.CPU_FLOPS / 1e12:g} TFLOP/s; searched settings lie mid-range"
    )
    fetched = [job for job in plan.downloads.values() if not job.local and not job.result.exists()]
    stored = sum(needs.stored_bytes() for needs in due)
    stored += sum(4 * records[job.output]["parameters"] for job in fetched)
    passing = max((needs.checkpoint_bytes() for needs in due), default=0)
    results = plan.results.absolute()
    free = shutil.disk_usage(next(p for p in (results, *results.parents) if p.exists())).free
    print(
        f"disk: {stored / 1e9:.1f} GB for downloads, kept models and features, and up to "
        f"{passing / 1e9:.1f} GB per running job; {free / 1e9:,.1f} GB are free (quotas aside)"
    )
    if stored + passing > free:
        raise BefundError(f"too little disk for {plan.results}; set `results` or `keep_weights`")
