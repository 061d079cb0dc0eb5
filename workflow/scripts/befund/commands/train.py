"""`befund train`."""

import logging
from argparse import Namespace
from pathlib import Path

from befund.corpus.options import ReadOptions
from befund.corpus.read import read_corpora
from befund.corpus.sentence import PARTS, count_labels
from befund.errors import BefundError
from befund.study.checkpoints import download, local_files, local_folder
from befund.study.config import Overrides, Seed
from befund.study.jobs import METRICS, MODEL
from befund.study.load import validate
from befund.study.recipes import LATEST, settings_for
from befund.study.runs import write_run
from befund.study.settings import APPLICABLE, FEATURE_EXTRACTION

log = logging.getLogger(__name__)

PREDICTED_PARTS = PARTS[1:]


class Options(Overrides):
    seed: Seed


def run(arguments: Namespace) -> None:
    options = validate(
        Options, {n: v for n, v in vars(arguments).items() if n in Options.model_fields}
    )
    if foreign := sorted(options.given().keys() - APPLICABLE[arguments.method]):
        raise BefundError(f"--{foreign[0].replace('_', '-')} does not apply to {arguments.method}")
    settings = settings_for(arguments.recipe or LATEST, arguments.method, options.given())
    paths = [getattr(arguments, part) for part in PARTS]
    parts = dict(zip(PARTS, read_corpora(paths, ReadOptions.of(arguments)), strict=True))
    for part in PREDICTED_PARTS:
        if unseen := count_labels(parts[part]).keys() - count_labels(parts["train"]):
            log.warning("only in %s, and so never predicted: %s", part, ", ".join(sorted(unseen)))
    out: Path = arguments.out
    _make_room(out)
    if folder := local_folder(arguments.model):
        local_files(folder)
        revision = None
    else:
        folder, revision = download(arguments.model, arguments.revision)

    # Bad input has been refused by now, without the wait for these.
    from befund.training.device import choose_hardware
    from befund.training.frozen import FrozenTagger
    from befund.training.run import final_run
    from befund.training.transformer import TransformerTagger

    hardware, context = choose_hardware(arguments.device), int(settings.value("context"))
    encoder = TransformerTagger(folder, parts, hardware, context=context)
    frozen = arguments.method == FEATURE_EXTRACTION
    tagger = FrozenTagger(encoder.features(), parts) if frozen else encoder
    outcome = final_run(tagger, settings, options.seed)
    if not outcome.has_model:
        raise BefundError("training diverged in its first epoch; lower --learning-rate")
    encoder.save(out / MODEL, tagger.head)
    origin = {"method": arguments.method, "checkpoint": arguments.model, "revision": revision}
    write_run(out, origin | outcome.record, outcome.predictions)
    scores = (f"{part} F1 {100 * outcome.record[part]['f1']:.1f}" for part in PREDICTED_PARTS)
    print(f"{out}: {', '.join(scores)}")


def _make_room(out: Path) -> None:
    """Never write over a model, predictions, or a corpus that happens to have their name."""
    names = [METRICS, MODEL, *(f"{part}.parquet" for part in PREDICTED_PARTS)]
    if taken := [name for name in names if (out / name).exists()]:
        raise BefundError(f"--out {out} already holds {taken[0]}; choose another folder")
    out.mkdir(parents=True, exist_ok=True)
