"""`befund job`: the steps that the rules call. Each loads only the libraries that it needs."""

import logging
import os
from argparse import Namespace
from collections.abc import Callable
from importlib import import_module
from typing import Any

from befund.study import jobs
from befund.study.locks import holding
from befund.study.plan import Plan

log = logging.getLogger(__name__)

STEPS: dict[str, tuple[type[jobs.Job], str]] = {
    "convert": (jobs.ConvertJob, "befund.commands.preparing"),
    "split": (jobs.SplitJob, "befund.commands.preparing"),
    "download": (jobs.DownloadJob, "befund.commands.preparing"),
    "encode": (jobs.EncodeJob, "befund.commands.learning"),
    "search": (jobs.SearchJob, "befund.commands.learning"),
    "train": (jobs.TrainJob, "befund.commands.learning"),
    "evaluate": (jobs.EvaluateJob, "befund.study.runs"),
}


def run(arguments: Namespace) -> None:
    if arguments.step != "download":
        os.environ["HF_HUB_OFFLINE"] = "1"
    if arguments.step == "report":
        from befund.report.build import build_report

        report = jobs.ReportJob.model_validate_json(arguments.description)
        plan = Plan(report.config)
        plan.report_stamp = report.stamp
        log.info("%s", build_report(plan))
        return
    kind, module = STEPS[arguments.step]
    job = kind.model_validate_json(arguments.description)
    with holding(job.folder):
        if job.result.exists():
            log.info("an earlier job has done this")
        else:
            work: Callable[[Any], None] = getattr(import_module(module), job.step)
            work(job)
        if job.output != job.result:
            job.output.touch()
