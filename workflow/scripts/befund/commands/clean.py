"""`befund clean`."""

import shutil
from argparse import Namespace
from pathlib import Path

from befund.errors import BefundError
from befund.study.jobs import LOCK
from befund.study.load import load_config
from befund.study.locks import is_held
from befund.study.plan import Plan
from befund.study.users import registered

STORES = ("runs", "searches", "features", "adapted", "texts", "splits", "corpora", "checkpoints")


def run(arguments: Namespace) -> None:
    plans = [Plan(load_config([file] if file else [])) for file in arguments.config or [None]]
    results = plans[0].results
    for plan in plans if arguments.config else []:
        plan.require_corpora()
    for entry, files, overrides in registered(results):
        try:
            plans.append(Plan(load_config(files, overrides)))
            plans[-1].require_corpora()
        except BefundError as error:
            raise BefundError(
                f"{files[0]} has run here, and what it uses cannot be told: {error}",
                f"If it is no longer wanted, delete {entry}.",
            ) from None
    used = {job.folder.resolve() for plan in plans for job in plan.jobs()}
    unused = {
        folder: _size(folder)
        for store in STORES
        for folder in sorted((results / store).glob("*"))
        if (folder / LOCK).exists() and folder.resolve() not in used and not is_held(folder)
    }
    for folder, size in unused.items():
        print(f"{size / 1e6:10,.1f} MB  {folder}")
        if arguments.remove:
            shutil.rmtree(folder)
    total = f"{len(unused)} folder(s), {sum(unused.values()) / 1e6:,.1f} MB"
    advice = "; add --remove to delete them" * bool(unused)
    print(f"removed {total}" if arguments.remove else f"no config uses {total}{advice}")


def _size(folder: Path) -> int:
    return sum(file.lstat().st_size for file in folder.rglob("*"))
