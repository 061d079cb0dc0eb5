"""Finds a trained model and its labels, without loading it."""

from pathlib import Path

from befund.errors import BefundError
from befund.files import read_json
from befund.study.checkpoints import local_files
from befund.study.jobs import MODEL
from befund.training.tagset import tag_names


def find_model(path: Path) -> tuple[Path, list[str]]:
    folder = path / MODEL if (path / MODEL).is_dir() else path
    if not (folder / "config.json").is_file():
        raise BefundError(
            f"{path}: holds no transformer model; name a folder that `befund export` "
            "or `befund train` wrote"
        )
    local_files(folder)
    stored = read_json(folder / "config.json").get("id2label", {})
    tags = [stored.get(str(number), "") for number in range(len(stored))]
    labels = [tag.removeprefix("B-") for tag in tags[1::2]]
    if not labels or tags != tag_names(labels):
        raise BefundError(f"{path}: this checkpoint was not trained by befund to tag entities")
    return folder, labels
