"""How far each job has come, from its files alone."""

from collections import Counter
from collections.abc import Iterator

from befund.study.cluster import REQUEUED
from befund.study.jobs import EvaluateJob, Job
from befund.study.locks import is_held
from befund.study.plan import Plan
from befund.study.records import read_record

STATES = ("done", "running", "failed", "waiting")


def state(job: Job) -> str:
    if job.result.exists():
        return "done"
    # An evaluation shares its run's folder.
    if is_held(job.folder) and not (isinstance(job, EvaluateJob) and not job.run.result.exists()):
        return "running"
    return "failed" if job.log.exists() and _lines(job)[-1:] != [REQUEUED] else "waiting"


def failures(plan: Plan) -> Iterator[str]:
    for job in plan.jobs():
        if state(job) == "failed":
            yield f"failed: {job.step} of {job.title}\n  why: {_cause(job)}\n  log: {job.log}"


def overview(plan: Plan) -> Iterator[str]:
    states = [(job, state(job)) for job in plan.jobs()]
    yield f"{'':10}" + "".join(f"{name:>9}" for name in STATES)
    for step in dict.fromkeys(job.step for job, _ in states):
        counts = Counter(found for job, found in states if job.step == step)
        yield f"{step:10}" + "".join(f"{counts[name]:9}" for name in STATES)
    yield from _searches(plan)
    for job, found in states:
        if found == "running":
            yield f"running: {job.step} of {job.title}: {''.join(_lines(job)[-1:]) or 'starting'}"
    yield from failures(plan)
    yield f"report: {'up to date' if plan.report_stamp.exists() else 'not complete'}"


def _searches(plan: Plan) -> Iterator[str]:
    for job in plan.searches.values():
        if job.result.exists() or job.progress.exists():
            best = read_record(job.result if job.result.exists() else job.progress)
            settings = ", ".join(f"{name} {value:.3g}" for name, value in best["settings"].items())
            total = best.get("of") or len(best.get("members", range(job.trials)))
            unit = "epochs of members" if job.population else "trials"
            yield (
                f"search of {job.title}: {best.get('done', total)} of {total} {unit}, "
                f"best validation F1 {100 * best['validation_f1']:.1f} ({settings})"
            )


def _cause(job: Job) -> str:
    lines = _lines(job)
    if errors := [line for line in lines if line.startswith("error: ")]:
        return errors[-1].removeprefix("error: ")
    if any(line.startswith("Traceback") for line in lines):
        return lines[-1]
    return "it was stopped from outside (cancelled, or out of time or memory); it can go on"


def _lines(job: Job) -> list[str]:
    return job.log.read_text(errors="replace").splitlines() if job.log.exists() else []
