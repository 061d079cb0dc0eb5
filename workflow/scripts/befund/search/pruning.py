from typing import NamedTuple


class Course(NamedTuple):
    epochs: int
    f1: list[float]


def hopeless(trial: Course, others: list[Course]) -> bool:
    return False
