"""`befund check`."""

from argparse import Namespace

from befund.corpus.read import read_corpus
from befund.corpus.sentence import count_labels, describe, summarise
from befund.corpus.split import split_corpus
from befund.errors import collect, raise_problems
from befund.study import checkpoints
from befund.study.cluster import check_cluster
from befund.study.jobs import PREDICTED_PARTS, DownloadJob
from befund.study.load import load_config
from befund.study.plan import Plan


def run(arguments: Namespace) -> None:
    plan = Plan(load_config(arguments.config))
    problems = list(plan.missing.values())
    for name in plan.corpora:
        if name not in plan.missing:
            with collect(problems):
                _check_corpus(plan, name)
    for name, job in plan.models.items():
        with collect(problems):
            print(f"model {name}: {job.checkpoint}, {_check_model(job)}")
    with collect(problems):
        print(f"cluster: {check_cluster(needs_gpu=plan.config.device != 'cpu')}")
    finished = sum(job.output.exists() for job in plan.runs.values())
    print(f"plan: {plan.summary()}, of which {finished} finished", flush=True)
    raise_problems(problems)
    print("no problems found")


def _check_corpus(plan: Plan, name: str) -> None:
    job = plan.corpora[name]
    sentences = read_corpus(job.corpus.path, job.corpus.options)
    print(f"corpus {name}: {describe(sentences)}")
    parts = split_corpus(sentences, job.split.shares, job.split.seed, job.split.files())
    for part, members in parts.items():
        own = ", from its own files" if part in job.split.files() else ""
        print(f"  {part}{own}: {describe(members)}")
        if absent := count_labels(sentences).keys() - count_labels(members):
            effect = "not scored there" if part in PREDICTED_PARTS else "never learnt"
            print(f"  warning: absent from {part}, and so {effect}: {', '.join(sorted(absent))}")
    found = summarise(sentences)
    raise_problems(
        [
            f"corpora.{name}: {found[what]:,} {what} were read, but `totals` expects {expected:,}"
            for what, expected in plan.config.corpora[name].totals.items()
            if found[what] != expected
        ]
    )


def _check_model(job: DownloadJob) -> str:
    if job.local:
        checkpoints.measure(job.weights)
        return "a local folder"
    if job.output.exists():
        return "downloaded"
    commit, _ = checkpoints.look_up(job.checkpoint, job.revision)
    return f"on the Hub at {commit[:12]}"
