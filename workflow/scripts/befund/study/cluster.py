"""All that befund itself says to Slurm."""

import logging
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import NoReturn

from befund.errors import BefundError, raise_problems, suggest
from befund.study.load import read_yaml

log = logging.getLogger(__name__)

PROFILE = Path("slurm/config.yaml")
REQUEUED = "saved ahead of the time limit; asking Slurm to queue this job again"


def requeue() -> NoReturn:
    """Back into the queue under the same number, so that Snakemake goes on waiting for it."""
    if (job := os.environ.get("SLURM_JOB_ID")) and shutil.which("scontrol"):
        log.info(REQUEUED)
        if subprocess.run(["scontrol", "requeue", job]).returncode == 0:
            time.sleep(600)  # Slurm ends this process.
    raise BefundError(
        "saved and stopped ahead of the time limit; the same command goes on from here"
    )


def check_cluster(needs_gpu: bool, profile: Path = PROFILE) -> str:
    """The profile against the cluster, where there is one."""
    if not profile.exists():
        return f"not checked: there is no {profile}"
    settings = read_yaml(profile)
    try:
        cpu = settings["default-resources"].get("slurm_partition")
        gpu = settings["set-resources"]["train"].get("slurm_partition") or cpu
    except (KeyError, AttributeError, TypeError):
        raise BefundError(
            f"{profile}: needs `default-resources` and `set-resources: train`"
        ) from None
    if not shutil.which("sinfo"):
        return "not checked: Slurm is not installed on this machine"
    try:
        answer = subprocess.run(
            ["sinfo", "--noheader", "--format=%P %G"], capture_output=True, text=True, timeout=10
        )
    except subprocess.TimeoutExpired:
        return "not checked: Slurm does not answer"
    if answer.returncode:
        return "not checked: Slurm does not answer"

    resources: dict[str, str] = {}
    default = None
    for line in answer.stdout.splitlines():
        name, _, generic = line.partition(" ")
        if name.endswith("*"):
            default = name = name[:-1]
        resources[name] = resources.get(name, "") + generic
    problems = []
    for kind, wanted in (("CPU", cpu or default), ("GPU", gpu or default)):
        if wanted is None:
            problems.append(
                f"{profile}: the cluster has no default partition; set `slurm_partition`"
            )
        for name in str(wanted).split(",") if wanted else []:
            if name not in resources:
                problems.append(f"{profile}: no partition '{name}'; {suggest(name, resources)}")
            elif kind == "GPU" and needs_gpu and "gpu" not in resources[name]:
                having = ", ".join(p for p, generic in resources.items() if "gpu" in generic)
                problems.append(
                    f"{profile}: partition '{name}' has no GPUs; set `slurm_partition` for "
                    f"the GPU jobs (partitions with GPUs: {having or 'none'})"
                )
    raise_problems(list(dict.fromkeys(problems)))
    return f"training goes to partition {gpu or default}, other jobs to {cpu or default}"
