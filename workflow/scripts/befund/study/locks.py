"""One writer per result. The kernel drops a lock when its holder dies, so none goes stale."""

import fcntl
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from befund.errors import BefundError
from befund.files import remove_scratch
from befund.study.jobs import LOCK

log = logging.getLogger(__name__)


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LOCK).open("a") as file:
        if is_held(folder):
            log.info("waiting for the job that is already at work in %s", folder)
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
        except OSError as error:
            cause = f"its file system cannot lock files ({error.strerror})"
            raise BefundError(f"{folder}: {cause}; set `results` to a folder elsewhere") from None
        remove_scratch(folder)
        yield


def is_held(folder: Path) -> bool:
    try:
        with (folder / LOCK).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
