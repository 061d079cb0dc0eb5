"""The data and models that all sides are given."""

import random
from pathlib import Path

from befund.corpus.formats.conll import read_conll
from befund.corpus.options import ReadOptions
from befund.corpus.sentence import PARTS, Sentence, Span
from befund.corpus.tags import to_iob2

MODELS = {
    "German BERT": "google-bert/bert-base-german-cased",
    "XLM-R base": "FacebookAI/xlm-roberta-base",
    "DistilBERT": "distilbert/distilbert-base-german-cased",
    "MiniLM": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
BRONCO_MEAN_TOKENS = 70_572 / 8_972


def checkpoint(name):
    from befund.study.checkpoints import download

    return download(MODELS[name], "main")[0]


def corpus(data, name):
    """Shuffled. `BRONCO-like` is GPTNERMED's text, cut to sentences of BRONCO's mean length."""
    pattern = "ncbi-disease/conll/*" if name == "NCBI-disease" else "gptnermed/sentences.conll"
    files = sorted(data.glob(pattern)) if data else []
    if not files:
        raise SystemExit(f"--data must name a folder that holds {pattern}")
    sentences = [s for file in files for s in read_conll(file, "", ReadOptions()).sentences]
    rng = random.Random(0)
    rng.shuffle(sentences)
    return list(_recut(sentences, rng)) if name == "BRONCO-like" else sentences


def _recut(sentences, rng):
    """Many fragments and a few long sentences, as in letters. No entity is cut."""
    tokens, spans, wanted = [], [], 0
    for sentence in sentences:
        starts = {span.start: span for span in sentence.spans}
        at = 0
        while at < len(sentence.tokens):
            if not tokens:
                wanted = 1 + rng.expovariate(1 / (BRONCO_MEAN_TOKENS - 1.7))
            size = starts[at].end - at if at in starts else 1
            if at in starts:
                spans.append(Span(len(tokens), len(tokens) + size, starts[at].label))
            tokens += sentence.tokens[at : at + size]
            at += size
            if len(tokens) >= wanted:
                yield Sentence(0, tokens, spans)
                tokens, spans = [], []


def invented(count, words=20_000):
    """Sentences of made-up words, about as many subwords long as BRONCO's."""
    rng = random.Random(0)
    for number in range(count):
        tokens = [
            f"w{rng.randrange(words)}" for _ in range(1 + min(200, int(rng.expovariate(1 / 15))))
        ]
        spans = [Span(i, i + 1, "ABC"[len(t) % 3]) for i, t in enumerate(tokens) if t[-1] == "7"]
        yield Sentence(number, tokens, spans)


def random_checkpoint(folder, size):
    import transformers

    layers, width = {"tiny": (2, 64), "base": (12, 768), "large": (24, 1024)}[size]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"w{i}" for i in range(31_000))]
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=width // 64,
        intermediate_size=4 * width,
    )
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    transformers.BertTokenizer({p: i for i, p in enumerate(pieces)}).save_pretrained(folder)
    return folder


def divide(sentences, sizes):
    source = iter(sentences)
    return {part: [next(source) for _ in range(n)] for part, n in zip(PARTS, sizes, strict=True)}


def write_conll(path: Path, sentences):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        for s in sentences:
            tags = to_iob2(s.spans, len(s.tokens))
            file.writelines(f"{word}\t{tag}\n" for word, tag in zip(s.tokens, tags, strict=True))
            file.write("\n")
    return path


def write_parts(folder, parts):
    """Returns the arguments that name the files."""
    train, validation, test = (write_conll(folder / f"{p}.conll", s) for p, s in parts.items())
    return [train, "--validation", validation, "--test", test]
