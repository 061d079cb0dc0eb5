"""The command line: arguments in, one call, a clear error out."""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import get_args

from befund import __version__
from befund.corpus.options import Documents, Format, ReadOptions, Sentences
from befund.errors import BefundError
from befund.study.settings import FINE_TUNING, Device, Method, Recipe


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Names may not fit a cluster's locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # Importing torch and reading a corpus make millions of objects that live to the end.
    # Searching them for garbage, on the way and at exit, would take over a second.
    gc.set_threshold(200_000, 20, 100)
    atexit.register(gc.freeze)
    log = logging.getLogger("befund")
    log.addHandler(handler := logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        import_module(f"befund.commands.{arguments.command}").run(arguments)
    except BefundError as error:
        print(f"error: {error}", file=sys.stderr)
    except BrokenPipeError:  # As under `| head`. Python would complain of it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f"{error.filename2 or error.filename}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}", file=sys.stderr)
    except MemoryError:
        print("error: out of memory", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    else:
        return 0
    finally:
        log.removeHandler(handler)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="befund",
        description="Reproducible named-entity studies on German medical text. "
        "A whole study runs with `snakemake --cores N` or `snakemake --profile slurm`.",
    )
    parser.add_argument("--version", action="version", version=f"befund {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose)

    init = command("init", "make a study folder that runs on this installation")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument("--preset", choices=["demo", "bronco", "cross-corpus"], default="demo")

    for study in (
        command("check", "validate config, corpora, models and cluster settings"),
        command("status", "show what is done, running and failed"),
        command("report", "rebuild tables, figures and page from the finished runs"),
        command("mlflow", "add the finished trials and runs to an MLflow store"),
        export := command("export", "write the best model as a plain transformers folder"),
    ):
        study.add_argument(
            "config", nargs="*", type=Path, metavar="CONFIG", help="default: config/config.yaml"
        )

    export.add_argument("--out", type=Path, required=True, metavar="DIR")
    export.add_argument("--corpus", help="whose validation data chooses, if there are several")
    export.add_argument("--model", help="choose among this model's runs only")

    predict = command("predict", "find the entities in texts or in a corpus")
    predict.add_argument("model", type=Path, metavar="MODEL", help="from `export` or `train`")
    predict.add_argument(
        "input", type=Path, nargs="+", metavar="INPUT", help="a file, a folder, or - for stdin"
    )
    predict.add_argument("--out", type=Path, metavar="PATH", help="default: standard output")
    predict.add_argument(
        "--to",
        choices=["jsonl", "conll", "brat", "parquet", "html"],
        help="default: by the ending of --out; a name without one is a brat folder",
    )
    predict.add_argument("--device", choices=get_args(Device), default="auto")
    _add_read_options(predict, "text")

    clean = command("clean", "list the stored results that no config uses")
    clean.add_argument(
        "config", nargs="*", type=Path, metavar="CONFIG", help="besides all that have run here"
    )
    clean.add_argument("--remove", action="store_true", help="delete them")

    convert = command("convert", "write a corpus as Parquet")
    convert.add_argument("path", type=Path, metavar="PATH", help="a file or a folder")
    convert.add_argument("--out", type=Path, required=True, metavar="FILE.parquet")
    convert.add_argument(
        "--bigbio", type=Path, metavar="FILE.parquet", help="also write BigBio's KB schema"
    )
    _add_read_options(convert)

    train = command("train", "train one model, outside a study")
    train.add_argument("train", type=Path, metavar="TRAIN", help="in any corpus format")
    train.add_argument("--validation", type=Path, required=True, metavar="FILE")
    train.add_argument("--test", type=Path, required=True, metavar="FILE")
    train.add_argument("--model", required=True, metavar="CHECKPOINT", help="Hub name or folder")
    train.add_argument("--revision", default="main", help="a branch, tag or commit on the Hub")
    train.add_argument("--out", type=Path, required=True, metavar="DIR")
    train.add_argument("--method", choices=get_args(Method), default=FINE_TUNING)
    train.add_argument("--recipe", choices=get_args(Recipe), help="the default settings")
    train.add_argument("--epochs", type=int)
    train.add_argument("--batch-size", type=int)
    train.add_argument("--learning-rate", type=float)
    train.add_argument("--warmup", type=float, help="share of all steps")
    train.add_argument("--weight-decay", type=float)
    train.add_argument("--min-steps", type=int, help="add epochs to reach these")
    train.add_argument("--layer-decay", type=float, help="of the learning rate, per layer")
    train.add_argument("--context", type=int, help="subwords of a document to read together")
    train.add_argument("--seed", type=int, default=1)
    train.add_argument("--device", choices=get_args(Device), default="auto")
    _add_read_options(train)

    score = command("score", "score one tagged file against another")
    score.add_argument("gold", type=Path, metavar="GOLD", help="in any corpus format")
    score.add_argument("predicted", type=Path, metavar="PREDICTED")
    score.add_argument("--json", action="store_true", help="scores from 0 to 1, as JSON")
    _add_read_options(score)

    job = command("job", "one job of the workflow; only its rules call this")
    job.add_argument("step")
    job.add_argument("description", help="JSON")
    return parser


def _add_read_options(parser: argparse.ArgumentParser, *more_formats: str) -> None:
    group = parser.add_argument_group("reading", "needed only where a file is ambiguous")
    group.add_argument("--format", choices=[*get_args(Format), *more_formats], help="of the input")
    group.add_argument("--layer", help="of WebAnno TSV or UIMA")
    group.add_argument("--feature", help="the one that holds the labels")
    group.add_argument("--encoding", default=ReadOptions.encoding, help="such as cp1252")
    group.add_argument("--separator", metavar="CHARACTER", help="default: tabs, else spaces")
    for column in ("token", "tag", "pos"):
        group.add_argument(f"--{column}-column", type=int, metavar="N", help="counted from 1")
    group.add_argument("--documents", choices=get_args(Documents), default=ReadOptions.documents)
    group.add_argument("--sentences", choices=get_args(Sentences), default=ReadOptions.sentences)
