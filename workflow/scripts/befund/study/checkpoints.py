"""Checkpoints as files: which ones matter, and fetching them at a pinned commit."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from befund.errors import BefundError, first_line
from befund.files import read_json
from befund.study.jobs import AdaptJob

log = logging.getLogger(__name__)

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
LANGUAGE_MODEL = re.compile(r"ForMaskedLM$|WithLMHeadModel$|(?<!Electra)ForPreTraining$")
WEIGHTS = ("model*.safetensors*", "pytorch_model*.bin*")  # The first kind present is used.
VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
SETTINGS = ("config.json", "tokenizer_config.json", "*_tokens*.json", "merges.txt")


def local_folder(checkpoint: str) -> Path | None:
    """The folder that a checkpoint names, or None for a name on the Hugging Face Hub."""
    path = Path(checkpoint).expanduser()
    if path.is_dir():
        return path
    if not HUB_NAME.fullmatch(checkpoint):
        raise BefundError(f"checkpoint '{checkpoint}': no such folder, and not a Hub name")
    return None


def needed_files(names: Iterable[str], checkpoint: str) -> list[str]:
    top = sorted(name for name in names if "/" not in name)

    def matching(*patterns: str) -> list[str]:
        return [name for name in top if any(fnmatch(name, pattern) for pattern in patterns)]

    needs = {
        "config.json": matching("config.json"),
        "weights (model.safetensors or pytorch_model.bin)": matching(WEIGHTS[0])
        or matching(WEIGHTS[1]),
        "a tokenizer (tokenizer.json or vocab.txt)": matching(*VOCABULARIES),
    }
    if missing := [what for what, found in needs.items() if not found]:
        raise BefundError(f"checkpoint '{checkpoint}' lacks {' and '.join(missing)}")
    return sorted({name for found in needs.values() for name in found}.union(matching(*SETTINGS)))


def local_files(folder: Path) -> dict[str, Path]:
    names = needed_files((file.name for file in folder.iterdir()), str(folder))
    return {name: folder / name for name in names}


def look_up(checkpoint: str, revision: str) -> tuple[str, list[str]]:
    """The commit that `revision` means on the Hub today, and the files to fetch."""
    from huggingface_hub import HfApi

    with _hub_errors(checkpoint, revision):
        info = HfApi().model_info(checkpoint, revision=revision, timeout=30)
    names = [sibling.rfilename for sibling in info.siblings or []]
    return str(info.sha), needed_files(names, checkpoint)


def download(checkpoint: str, revision: str, into: Path | None = None) -> tuple[Path, str]:
    """The folder and the commit. Without `into`, files go to the Hugging Face cache."""
    from huggingface_hub import snapshot_download

    commit, names = look_up(checkpoint, revision)
    log.info("fetching %s at %s", checkpoint, commit)
    with _hub_errors(checkpoint, revision):
        folder = snapshot_download(
            checkpoint, revision=commit, allow_patterns=names, local_dir=into
        )
    return Path(folder), commit


def remote_config(checkpoint: str, commit: str) -> Path:
    """Fetching this one small file also shows whether the checkpoint is gated."""
    from huggingface_hub import hf_hub_download

    with _hub_errors(checkpoint, commit):
        return Path(hf_hub_download(checkpoint, "config.json", revision=commit))


def require_adaptable(jobs: Iterable[AdaptJob]) -> None:
    """Judged by the class that a checkpoint was saved from, before its weights are fetched."""
    for job in (job for job in jobs if not job.result.exists()):
        base = job.download
        config = base.weights / "config.json"
        if not config.exists():
            config = remote_config(base.checkpoint, base.revision)
        classes = read_json(config).get("architectures") or []
        if classes and not any(map(LANGUAGE_MODEL.search, classes)):
            raise BefundError(
                f"models.{job.title}: its base cannot be adapted: {base.checkpoint} is "
                f"a {classes[0]} checkpoint, and has no masked-language-model head"
            )


def measure(config_file: Path) -> dict[str, Any]:
    """The sizes from which a job's memory and time are estimated."""
    config = read_json(config_file)
    if "auto_map" in config:
        log.warning("%s names code of its own, which befund never runs", config_file)
    layers = config.get("num_hidden_layers") or config.get("n_layers") or 24
    width = config.get("hidden_size") or config.get("dim") or 1024
    parameters = 12 * layers * width**2 + config.get("vocab_size", 0) * width
    return {"parameters": parameters, "layers": layers, "width": width}


@contextmanager
def _hub_errors(checkpoint: str, revision: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError:
        raise BefundError(
            f"checkpoint '{checkpoint}' is gated: accept its terms on huggingface.co, "
            "then run `hf auth login`"
        ) from None
    except errors.RevisionNotFoundError:
        raise BefundError(f"checkpoint '{checkpoint}' has no revision '{revision}'") from None
    except Exception as error:  # Each HTTP library that the client has used brings its own.
        raise BefundError(
            f"checkpoint '{checkpoint}' is no local folder, and the Hugging Face Hub did not "
            f"deliver it; check the spelling and the connection ({first_line(error)})"
        ) from None
