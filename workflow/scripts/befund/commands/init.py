"""`befund init`."""

import shlex
import shutil
from argparse import Namespace
from pathlib import Path

from befund.errors import BefundError
from befund.study.bundle import BUNDLE

SNAKEFILE = """# The rules are those of the installed befund; config/ has the study.
from befund.study.bundle import SNAKEFILE


include: SNAKEFILE


rule study:
    input:
        rules.all.input,
"""
IGNORED = "/.snakemake/\n/data/\n/results/\n"


def run(arguments: Namespace) -> None:
    folder: Path = arguments.folder
    demo = arguments.preset == "demo"
    copies = {"config/config.yaml": f"config/{'config' if demo else arguments.preset}.yaml"}
    names = ["config/README.md", "config/schema.json", "profiles", *["config/demo"] * demo]
    copies |= {name: name for name in names}
    if taken := [name for name in (*copies, "Snakefile", "slurm") if (folder / name).exists()]:
        raise BefundError(f"{folder / taken[0]} exists; befund init writes over nothing")
    for name in ("config", "data"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, original in copies.items():
        _copy(BUNDLE / original, folder / name)
    (folder / "Snakefile").write_text(SNAKEFILE)
    (folder / "slurm").symlink_to("profiles/slurm")  # Where `--profile slurm` looks.
    with (folder / ".gitignore").open("a") as file:
        file.write("\n" * bool(file.tell()) + IGNORED)
    first = "tells of any mistake in config/config.yaml" if demo else "tells which corpora to get"
    print(
        f"{folder}: a study with the {arguments.preset} config. Next:\n"
        f"  cd {shlex.quote(str(folder))}\n"
        f"  befund check          # {first}\n"
        "  snakemake --cores 2   # or: snakemake --profile slurm"
    )


def _copy(source: Path, target: Path) -> None:
    """Content only: an installation may be read-only, and its copy must not be."""
    if source.is_dir():
        target.mkdir()
        for entry in source.iterdir():
            _copy(entry, target / entry.name)
    else:
        shutil.copyfile(source, target)
