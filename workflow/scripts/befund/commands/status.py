"""`befund status`."""

from argparse import Namespace

from befund.study.load import load_config
from befund.study.plan import Plan
from befund.study.status import overview


def run(arguments: Namespace) -> None:
    plan = Plan(load_config(arguments.config))
    plan.require_corpora()
    print(*overview(plan), sep="\n")
