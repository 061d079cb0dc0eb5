"""`befund train`."""

import json
import resource
import signal

import pytest
import transformers

from befund.data.options import ReadOptions
from befund.data.read import read_corpus
from befund.model import Model
from support import studies, tiny


@pytest.fixture
def train(befund, tmp_path):
    def call(*options, splits=None, write=tiny.write_conll, ending="conll"):
        files = [write(tmp_path / f"{n}.{ending}", s) for n, s in (splits or tiny.splits()).items()]
        paths = [files[0], "--validation", files[1], "--test", files[2]]
        return befund("train", *paths, "--out", tmp_path / "out", *options)

    return call


@pytest.mark.parametrize("method", ["fine-tuning", "feature-extraction"])
def test_it_writes_a_model_with_its_predictions_and_scores(
    train, befund, checkpoint, tmp_path, method
):
    options = ["--model", checkpoint(), "--method", method]
    options += ["--epochs", 6, "--learning-rate", "2e-2", "--batch-size", 8]
    assert train(*options)[0] == 0
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert min(metrics["validation"]["f1"], metrics["test"]["f1"]) > 0.3
    assert [epoch["steps"] for epoch in metrics["curve"]] == [12, 24, 36, 48, 60, 72]
    scored = befund("score", tmp_path / "test.conll", tmp_path / "out/test.parquet", "--json")[1]
    assert json.loads(scored)["strict"] == metrics["test"]
    model = transformers.AutoModelForTokenClassification.from_pretrained(tmp_path / "out/model")
    assert list(model.config.id2label.values()) == ["O", "B-DIAG", "I-DIAG", "B-MED", "I-MED"]
    assert (tmp_path / "out/model").stat().st_mode & 0o077 == 0
    assert "exists" in train(*options)[2]


def test_spans_finds_nested_entities_and_a_flat_tagger_cannot(train, checkpoint, tmp_path):
    splits = {name: list(map(tiny.nested, found)) for name, found in tiny.splits(160).items()}
    options = [
        "--model",
        checkpoint(),
        "--epochs",
        10,
        "--learning-rate",
        "6e-3",
        "--batch-size",
        8,
    ]
    found = {}
    for method in ("fine-tuning", "spans"):
        train(*options, "--method", method, splits=splits, write=tiny.write_jsonl, ending="jsonl")
        model = Model((tmp_path / "out").rename(tmp_path / method))
        found[method] = [entity.text for entity in model.tag("bei akute Pankreatitis und")]
    assert found["fine-tuning"] == ["akute Pankreatitis"]
    assert found["spans"] == ["akute Pankreatitis", "Pankreatitis"]


def test_without_overlaps_spans_learns_the_flat_taggers_weights(train, checkpoint, tmp_path):
    weights = []
    for method in ("fine-tuning", "spans"):
        train("--model", checkpoint(), "--epochs", 2, "--method", method)
        folder = (tmp_path / "out").rename(tmp_path / method)
        weights.append((folder / "model/model.safetensors").read_bytes())
    assert weights[0] == weights[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--epochs", 0], "epochs: should be greater than or equal to 1"),
        (["--learning-rate", "nan"], "learning_rate: should be a finite number"),
        (["--model", "./nowhere"], "no such folder"),
        (["--test", "nowhere.conll"], "no such file"),
        (["--method", "crf"], "crf takes no --model"),
        (["--learning-rate", "1e30"], "diverged"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(train, checkpoint, tmp_path, options, message):
    status, _, error = train("--model", checkpoint(), *options)
    assert (status, message in error, (tmp_path / "out").exists()) == (1, True, False)


@pytest.mark.parametrize("room", [0, 2000, 30_000])
def test_a_failed_write_is_a_clear_error_and_leaves_nothing(checkpoint, tmp_path, befund, room):
    corpus, model = tiny.write_conll(tmp_path / "a.conll", tiny.sentences(30)), checkpoint()
    arguments = ["train", corpus, "--validation", corpus, "--test", corpus, "--model", model]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        status, _, error = befund(*arguments, "--epochs", 1, "--out", tmp_path / "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert error.endswith(f"error: {tmp_path / 'out'}: File too large\n")
    assert list(tmp_path.iterdir()) == [corpus]


def test_a_pretrained_model_learns_german(train, tmp_path, hub):
    letters = read_corpus(studies.ROOT / "config/demo/letters", ReadOptions()).documents
    splits = {"train": letters[::3], "validation": letters[1::12], "test": letters[2::12]}
    status, _, error = train(
        "--model", "deepset/gbert-base", "--method", "feature-extraction", splits=splits
    )
    assert status == 0, error
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert metrics["test"]["f1"] > 0.5
    assert len(metrics["revision"]) == 40
    saved = transformers.AutoTokenizer.from_pretrained(tmp_path / "out/model")
    assert saved.tokenize("Ödem")[0].startswith("Ö")
