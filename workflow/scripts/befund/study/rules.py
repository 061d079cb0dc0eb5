"""The plan as the Snakemake rules see it."""

import os
import shlex
import sys
import sysconfig
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from befund.errors import BefundError
from befund.files import read_json
from befund.study.bundle import PACKAGE
from befund.study.checkpoints import require_adaptable
from befund.study.config import plain_path
from befund.study.jobs import Job, ReportJob
from befund.study.load import load_config
from befund.study.plan import Plan
from befund.study.recipes import pin_recipe
from befund.study.resources import Needs
from befund.study.status import failures
from befund.study.users import register


def load_plan(workflow: Any) -> Plan:
    """The config is read here, not by Snakemake, which would merge a user's into the demo's."""
    # Rules find `befund` even where the environment was not activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    try:
        return Plan(load_config(*_config_of(workflow)))
    except (BefundError, OSError) as error:
        sys.exit(f"error: {error}")


def shell_prefix(workflow: Any) -> str:
    """Under `--sdm conda`, `befund` means this befund with the libraries of that environment."""
    methods = {method.name for method in workflow.deployment_settings.deployment_method}
    launch = f'befund() {{{{ python -P {shlex.quote(str(PACKAGE / "launch.py"))} "$@"; }}}}; '
    return "set -euo pipefail; " + launch * (methods == {"CONDA"})


def start(workflow: Any, plan: Plan) -> None:
    if plan.sources.missing:
        sys.exit("error: nothing can run until what is named above is in place")
    files, overrides = _config_of(workflow)
    for path in [Path.cwd(), Path(sys.executable), *files] if workflow.non_local_exec else []:
        try:
            plain_path(path)
        except ValueError as error:
            sys.exit(f"error: on a cluster, {error}")
    try:
        require_adaptable(plan.adaptations.values())
    except BefundError as error:
        sys.exit(f"error: {error}")
    pin_recipe(plan.results)
    register(plan.results, files, overrides)


def explain_failure(plan: Plan) -> str:
    advice = "Finished work is kept: the same command goes on from there. See also `befund status`."
    return "\n".join([*failures(plan), advice])


def report_description(plan: Plan) -> str:
    job = ReportJob(config=plan.config, stamp=plan.report_stamp)
    return job.model_dump_json(exclude_defaults=True)


def captions(plan: Plan) -> dict[str, str]:
    """For Snakemake's own report, by the name of each table and figure."""
    file = plan.report_stamp / "captions.json"
    return read_json(file) if file.exists() else {}


def _config_of(workflow: Any) -> tuple[list[Path], dict[str, Any]]:
    return list(map(Path, workflow.config_settings.configfiles)), workflow.config_settings.config


class Jobs:
    """One rule's jobs, looked up by its wildcards, as functions for the rule's directives."""

    def __init__(self, jobs: Mapping[Any, Job]) -> None:
        self._jobs = jobs

    def _job(self, wildcards: Any) -> Any:
        trials = wildcards.get("trials")
        key = (wildcards.key, int(trials)) if trials else wildcards.key
        if key not in self._jobs:  # A Slurm job plans anew when it starts.
            sys.exit(f"error: the config or a corpus has changed, and no longer asks for {key}")
        return self._jobs[key]

    def inputs(self, mark: Callable[[str], str]) -> Callable[[Any], list[str]]:
        """A finished job asks for no deleted input, which would get it queued again."""

        def files(wildcards: Any) -> list[str]:
            job = self._job(wildcards)
            finished = job.output.exists()
            return [mark(str(path)) for path in job.inputs if not finished or path.exists()]

        return files

    def description(self, wildcards: Any) -> str:
        return str(self._job(wildcards).model_dump_json(exclude_defaults=True))

    def memory_mb(self, wildcards: Any, input: Any) -> int:
        return Needs(self._job(wildcards)).memory_mb()

    def minutes(self, wildcards: Any, input: Any) -> int:
        return Needs(self._job(wildcards)).minutes()
