"""`befund check`."""

from argparse import Namespace
from collections import Counter

from befund.commands.check.corpora import check_corpora
from befund.commands.check.estimate import Records, estimate
from befund.commands.check.models import check_models
from befund.corpus.sentence import Parts
from befund.errors import collect, raise_problems
from befund.study.cluster import check_cluster
from befund.study.load import load_config
from befund.study.plan import Plan


def run(arguments: Namespace) -> None:
    plan = Plan(load_config(arguments.config))
    problems = list(plan.sources.missing.values())
    records: Records = {}
    parts: dict[str, Parts] = {}  # By the key of their split.
    problems += check_corpora(plan, parts, records) + check_models(plan, parts, records)
    with collect(problems):
        print(f"cluster: {check_cluster(needs_gpu=plan.config.device != 'cpu')}")
    due = Counter(job.step for job in plan.jobs() if not job.result.exists())
    print(f"plan: {plan.summary()}, with the defaults of the recipe {plan.recipe}")
    print(f"jobs to run: {', '.join(f'{n} {step}' for step, n in due.items()) or 'none'}")
    with collect(problems):
        estimate(plan, records)
    print(end="", flush=True)
    raise_problems(list(dict.fromkeys(problems)))
    print("no problems found")
