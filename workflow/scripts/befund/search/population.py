"""Population-based training (Jaderberg et al. 2017). A generation is one epoch.

Members share the seed, so training once along the winner's schedule gives the winner.
"""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from befund.errors import BefundError
from befund.files import write_json
from befund.search.space import nearest
from befund.study.config import Range
from befund.study.jobs import FORMAT, SearchJob
from befund.study.records import read_record
from befund.study.settings import Schedule, Settings
from befund.training.curve import Diverged, Epoch

log = logging.getLogger(__name__)

REPLACED = 0.25  # This share at the bottom takes over from that share at the top.
REDRAWN = 0.25  # How often a setting is then drawn anew, and not nudged.
NUDGES = (0.8, 1.25)

# Trains the schedule's last epoch from the state in one file, saves it in another, and returns
# all epochs. Without a first file, it begins.
Advance = Callable[[Schedule, Path | None, Path], list[Epoch]]
Member = dict[str, Any]  # In one generation.


def evolve(job: SearchJob, settings: Settings, advance: Advance) -> dict[str, Any]:
    """Train what the progress file lacks. At most one state per member and one more are on disk."""
    done: list[Member] = read_record(job.progress)["members"] if job.progress.exists() else []
    generations: list[list[Member]] = []
    for number in range(1, settings.epochs + 1):
        chance = np.random.RandomState([job.seed, number])
        plans = _offspring(job, generations[-1], chance) if generations else _founders(job, chance)
        generations.append(members := [m for m in done if m["generation"] == number])
        while len(members) < len(plans):
            parents = {plan["parent"] for plan in plans[len(members) :]}
            needed = {_state(job, number - 1, parent) for parent in parents if parent}
            _remove_states(job, needed | {_state(job, number, p["member"]) for p in plans})
            plan = {"generation": number, **plans[len(members)]}
            members.append(_train(job, plan, generations, advance))
            done.append(members[-1])
            best = _ranked(members)[0]
            summary = {"done": len(done), "of": settings.epochs * job.trials, "members": done}
            write_json(job.progress, {"format": FORMAT} | best | summary)
        if all(member["diverged"] for member in members):
            raise BefundError("every member diverged; lower the range of `learning_rate`")
    _remove_states(job, set())
    line = _line(_ranked(generations[-1])[0], generations)
    return {
        "settings": settings.in_use(),
        "schedule": [member["settings"] for member in line],
        "line": [member["member"] for member in line],
        "validation_f1": line[-1]["validation_f1"],
        "members": done,
    }


def _train(
    job: SearchJob, plan: Member, generations: list[list[Member]], advance: Advance
) -> Member:
    number, parent = plan["generation"], plan["parent"]
    schedule = [member["settings"] for member in _line(plan, generations)]
    try:
        *earlier, last = advance(
            schedule,
            parent and _state(job, number - 1, parent),
            _state(job, number, plan["member"]),
        )
    except Diverged:
        log.info("epoch %d, member %d: diverged", number, plan["member"])
        return plan | {"diverged": True, "validation_f1": 0.0, "seconds": 0.0}
    f1, seconds = last.validation_f1, last.seconds - (earlier[-1].seconds if earlier else 0)
    log.info("epoch %d, member %d: validation F1 %.1f", number, plan["member"], 100 * f1)
    return plan | {"diverged": False, "validation_f1": f1, "loss": last.loss, "seconds": seconds}


def _founders(job: SearchJob, chance: np.random.RandomState) -> list[Member]:
    """The first has the default settings."""
    ranges = job.space.ranges()
    points = [{name: job.defaults.value(name) for name in ranges}]
    points += [{n: _draw(r, chance) for n, r in ranges.items()} for _ in range(job.trials - 1)]
    return [
        {"member": member, "parent": None, "settings": nearest(job.space, point)}
        for member, point in enumerate(points, 1)
    ]


def _offspring(
    job: SearchJob, members: list[Member], chance: np.random.RandomState
) -> list[Member]:
    ranked, count = _ranked(members), max(1, int(REPLACED * len(members)))
    leaders = [member for member in ranked[:count] if not member["diverged"]]
    plans = []
    for member in members:
        parent, settings = member, member["settings"]
        if member["diverged"] or member in ranked[-count:]:
            parent = leaders[chance.randint(len(leaders))]
            point = {
                name: _draw(bounds, chance)
                if chance.random() < REDRAWN
                else parent["settings"][name] * float(chance.choice(NUDGES))
                for name, bounds in job.space.ranges().items()
            }
            settings = nearest(job.space, point)
        plans.append({"member": member["member"], "parent": parent["member"], "settings": settings})
    return plans


def _draw(bounds: Range, chance: np.random.RandomState) -> float:
    if bounds.log:
        return math.exp(chance.uniform(math.log(bounds.low), math.log(bounds.high)))
    return chance.uniform(bounds.low, bounds.high)


def _ranked(members: list[Member]) -> list[Member]:
    return sorted(members, key=lambda member: (member["diverged"], -member["validation_f1"]))


def _line(member: Member, generations: list[list[Member]]) -> list[Member]:
    """Its ancestors from the first generation on, and itself."""
    line = [member]
    while line[0]["parent"]:
        line.insert(0, generations[line[0]["generation"] - 2][line[0]["parent"] - 1])
    return line


def _state(job: SearchJob, generation: int, member: int) -> Path:
    return job.folder / f"state-{generation}-{member}.safetensors"


def _remove_states(job: SearchJob, but: set[Path]) -> None:
    for file in set(job.folder.glob("state-*.safetensors")) - but:
        file.unlink()
