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

MODULES: dict[str, list[type[jobs.Job]]] = {
    "steps.preparing": [jobs.ConvertJob, jobs.SplitJob, jobs.GatherJob, jobs.DownloadJob],
    "steps.learning": [jobs.AdaptJob, jobs.EncodeJob, jobs.SearchJob, jobs.TrainJob],
    "study.runs": [jobs.EvaluateJob],
}
STEPS = {kind.step: (kind, module) for module, kinds in MODULES.items() for kind in kinds}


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
            work: Callable[[Any], None] = getattr(import_module(f"befund.{module}"), job.step)
            work(job)
        if job.output != job.result:
            job.output.touch()
