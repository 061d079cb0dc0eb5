"""The plan as the Snakemake rules see it."""

import os
import sys
import sysconfig
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from befund.errors import BefundError
from befund.study import resources
from befund.study.jobs import Job
from befund.study.load import load_config
from befund.study.plan import Plan


def load_plan(workflow: Any) -> Plan:
    """The config is read here, not by Snakemake, which would merge a user's into the demo's."""
    # Rules find `befund` even where the environment was not activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    settings = workflow.config_settings
    try:
        return Plan(load_config(list(map(Path, settings.configfiles)), settings.config))
    except (BefundError, OSError) as error:
        sys.exit(f"error: {error}")


class Jobs:
    """One rule's jobs, looked up by its wildcards, as functions for the rule's directives."""

    def __init__(self, jobs: Mapping[Any, Job]) -> None:
        self._jobs = jobs

    def _job(self, wildcards: Any) -> Any:
        trials = wildcards.get("trials")
        return self._jobs[(wildcards.key, int(trials)) if trials else wildcards.key]

    def inputs(self, mark: Callable[[str], str]) -> Callable[[Any], list[str]]:
        return lambda wildcards: [mark(str(path)) for path in self._job(wildcards).inputs]

    def description(self, wildcards: Any, output: Any) -> str:
        """Snakemake does not watch a parameter that takes `output`.

        A job's name covers all that matters, so another device or path must not run it again.
        """
        return str(self._job(wildcards).model_dump_json())

    def memory_mb(self, wildcards: Any, input: Any) -> int:
        return resources.memory_mb(self._job(wildcards))

    def minutes(self, wildcards: Any, input: Any) -> int:
        return resources.minutes(self._job(wildcards))
