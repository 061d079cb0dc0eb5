"""A search's trials on disk: one journal file with one writer."""

from pathlib import Path

import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

optuna.logging.set_verbosity(optuna.logging.ERROR)

STUDY = "search"


class _NoLock:
    """Optuna's own lock is a file, which a killed job leaves behind."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


def open_journal(path: Path) -> JournalStorage:
    """Drops the half line that a killed job may have left. The caller holds the folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)
    storage = JournalStorage(JournalFileBackend(str(path), _NoLock()))  # type: ignore[arg-type]
    optuna.create_study(
        storage=storage, study_name=STUDY, direction="maximize", load_if_exists=True
    )
    return storage
