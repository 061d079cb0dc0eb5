"""`befund report`."""

from argparse import Namespace

from befund.report.build import build_report
from befund.study.load import load_config
from befund.study.plan import Plan


def run(arguments: Namespace) -> None:
    plan = Plan(load_config(arguments.config))
    plan.require_corpora()
    print(build_report(plan))
