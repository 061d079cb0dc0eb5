"""`befund report`."""

from argparse import Namespace

from befund.report.build import build_report
from befund.study.plan import read_plan


def run(arguments: Namespace) -> None:
    print(build_report(read_plan(arguments.config)))
