"""The model that a job asks for, with its corpus."""

from typing import TYPE_CHECKING, Any

import torch
from safetensors import safe_open

from befund.corpus.sentence import PARTS, Parts
from befund.study.datasets import require_same_labels
from befund.study.jobs import LearningJob, ModelJob, SplitJob
from befund.study.runs import read_joined
from befund.study.settings import CRF, FINE_TUNING
from befund.training.bilstm import BilstmTagger
from befund.training.crf import Crf
from befund.training.device import Hardware, choose_hardware
from befund.training.frozen import FrozenTagger
from befund.training.tagger import Tagger
from befund.training.vectors import read_vectors

if TYPE_CHECKING:
    from befund.training.transformer import TransformerTagger


def tagger_for(job: LearningJob) -> Tagger | Crf:
    hardware = choose_hardware(job.device if job.method == FINE_TUNING else "cpu")
    sources: dict[str, tuple[str, list[SplitJob]]] = {part: (part, job.data) for part in PARTS[:2]}
    sources |= {test.test_name: ("test", [test]) for test in job.tests}
    parts = {
        name: read_joined((data.part(part) for data in corpora), offsets=part != "train")
        for name, (part, corpora) in sources.items()
    }
    if job.model is None:
        return _baseline(job, parts)
    if not job.frozen:
        return transformer(job.model, parts, hardware, context=int(job.defaults.value("context")))

    def stored(data: SplitJob, part: str) -> Any:
        with safe_open(job.encodings[data.key].features, "pt") as file:
            return file.get_tensor(part)

    features = {
        name: torch.cat([stored(data, part) for data in corpora])
        for name, (part, corpora) in sources.items()
    }
    return FrozenTagger(features, parts)


def transformer(model: ModelJob, parts: Parts, on: Hardware, **how: Any) -> "TransformerTagger":
    from befund.training.transformer import TransformerTagger  # Other runs save these seconds.

    return TransformerTagger(model.weights, parts, on, **how)


def _baseline(job: LearningJob, parts: Parts) -> Tagger | Crf:
    words = {word for part in parts.values() for sentence in part for word in sentence.tokens}
    vectors = read_vectors(job.vectors.path, words) if job.vectors else {}
    if job.method == CRF:
        require_same_labels(parts["train"])
        return Crf(parts, vectors, job.seed, job.folder)
    return BilstmTagger(parts, vectors)
