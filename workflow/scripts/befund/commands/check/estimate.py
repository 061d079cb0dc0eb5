"""What the jobs that are left will cost."""

import shutil
from pathlib import Path
from typing import Any

from befund.errors import BefundError
from befund.study import resources
from befund.study.plan import Plan

Records = dict[Path, dict[str, Any]]  # What the jobs with these outputs will write.


def estimate(plan: Plan, records: Records) -> None:
    sized = (*plan.splits.values(), *plan.texts.values(), *plan.downloads.values())
    if any(job.output not in records for job in sized):
        return  # Another check has said why.
    jobs = [job for job in plan.jobs() if isinstance(job, resources.HeavyJob)]
    due = [resources.Needs(job, records.__getitem__) for job in jobs if not job.result.exists()]
    gpu, cpu = (sum(n.seconds() for n in due if n.on_gpu == on) / 3600 for on in (True, False))
    print(
        f"estimate: {gpu:.2g} GPU hours and {cpu:.2g} CPU hours, without start-up or pruning\n"
        f"  basis, assumed and not measured: {resources.SUBWORDS_PER_TOKEN} subwords a token; "
        f"a GPU does {resources.GPU_FLOPS / 1e12:g} TFLOP/s and spends "
        f"{1000 * resources.GPU_SECONDS_PER_LAYER:g} ms a layer and step, a CPU does "
        f"{resources.CPU_FLOPS / 1e12:g} TFLOP/s; searched settings lie mid-range"
    )
    fetched = [job for job in plan.downloads.values() if not job.local and not job.result.exists()]
    stored = sum(needs.stored_bytes() for needs in due)
    stored += sum(4 * records[job.output]["parameters"] for job in fetched)
    passing = max((needs.checkpoint_bytes() for needs in due), default=0)
    results = plan.results.absolute()
    free = shutil.disk_usage(next(p for p in (results, *results.parents) if p.exists())).free
    print(
        f"disk: {stored / 1e9:.1f} GB for downloads, kept models and features, and up to "
        f"{passing / 1e9:.1f} GB per running job; {free / 1e9:,.1f} GB are free (quotas aside)"
    )
    if stored + passing > free:
        raise BefundError(f"too little disk for {plan.results}; set `results` or `keep_weights`")
