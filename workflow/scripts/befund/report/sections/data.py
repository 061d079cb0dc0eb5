"""The corpora in numbers: what was read, how it was aligned and split, and what tokenizers do."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from tokenizers import Tokenizer

from befund.corpus.sentence import PARTS, Sentence, summarise
from befund.report.arena import Arena
from befund.report.items import Item, Table, percent
from befund.report.results import Results
from befund.report.sections import distributions
from befund.report.sections.generalisation import known_mentions, words_of
from befund.scoring.strict import ratio
from befund.study.datasets import shared_sentences

Row = dict[str, Any]


def items(results: Results) -> Iterator[Item]:
    views = list(results.views.values())
    corpora = {view.corpus: view for view in views}
    folds = " Under cross-validation, this is the first fold." * any(
        len(v.datasets) > 1 for v in views
    )
    yield Table(
        "corpora",
        "Corpora",
        "As read, with all of their own labels.",
        [_corpus(results, view) for view in corpora.values()],
    )
    yield Table(
        "alignments",
        "Alignment of labels",
        "What each corpus's own labels become. Mentions count each piece of an entity.",
        [row for view in views if view.alignment for row in _alignment(results, view)],
    )
    yield Table(
        "changes",
        "What reading and alignment changed",
        "Whatever was cut, joined, merged or dropped, by cause, in the whole corpus.",
        [
            {"corpus": view.name, "cause": cause, "count": number}
            for view in views
            for job in (view.datasets[0].corpus, view.datasets[0])
            if job.output.exists()
            for cause, number in sorted(results.record(job.output)["notes"].items())
        ],
    )
    yield Table(
        "splits",
        "Parts",
        "Models learn from train. Validation makes every choice. Test is only reported. "
        f"Lengths are in tokens.{folds}",
        [
            {"corpus": view.name, "part": part} | _sizes(sentences)
            for view in views
            for part, sentences in distributions.parts_of(results, view).items()
        ],
        {"mean length": ".1f", "documents": ",.0f"},
    )
    yield from distributions.items(results)
    yield Table(
        "overlap",
        "Test data that also occurs in training",
        f"Sentences and mentions are compared by their characters, whatever their case.{folds}",
        [row for view in views for row in _overlap(results, view)],
        percent("% of sentences", "% of entities"),
    )
    yield Table(
        "tokenizers",
        "What the tokenizers do",
        "Over the whole corpus. A word is unknown if any of its subwords is, or if it has none.",
        list(_tokenizers(results, corpora)),
        {"subwords per word": ".2f", "% words unknown": ".2f"} | percent("% words split"),
    )


def _corpus(results: Results, view: Arena) -> Row:
    data, description = view.datasets[0], results.plan.config.corpora[view.corpus].description
    read = results.record(data.corpus.output) if data.corpus.output.exists() else {}
    mentions = results.record(data.output)["mentions"]
    return (
        {"name": view.corpus, "description": description or "", "format": read.get("read_as")}
        | {name: f"{read[name]:,}" if read.get(name) else "" for name in ("documents",)}
        | {name: read.get(name) for name in ("sentences", "tokens")}
        | {"mentions": sum(mentions.values()), "labels": len(mentions)}
    )


def _alignment(results: Results, view: Arena) -> Iterator[Row]:
    data = view.datasets[0]
    record, merged = results.record(data.output), data.labels and data.labels.merge
    for label, mentions in record["mentions"].items():
        fate = "(joins its entity)" if label in (merged or []) else "(dropped)"
        yield {"alignment": view.alignment, "name": view.corpus, "label": label} | {
            "mentions": mentions,
            "becomes": record["new_labels"].get(label, fate),
        }


def _sizes(sentences: list[Sentence]) -> Row:
    sizes, with_entities = summarise(sentences), sum(bool(s.spans) for s in sentences)
    return sizes | {
        "documents": sizes["documents"] or None,
        "longest": max(len(sentence.tokens) for sentence in sentences),
        "mean length": sizes["tokens"] / len(sentences),
        "with entities": with_entities,
        "without": len(sentences) - with_entities,
    }


def _overlap(results: Results, view: Arena) -> Iterator[Row]:
    test = results.part(view.datasets[0], "test")
    mentions = [words_of(sentence, span) for sentence in test for span in sentence.spans]
    sources = {
        name: c.folds[0].data[name]
        for c in results.conditions
        if (c.alignment, len(c.folds)) == (view.alignment, len(view.datasets))
        and view.corpus in c.tests
        for name in c.train
    }
    for name, data in sources.items():
        if data.output.exists():
            train = results.part(data, "train")
            copies, known = sum(shared_sentences(test, train)), known_mentions(train)
            seen = sum(mention in known for mention in mentions)
            yield {"test": view.name, "train": name, "sentences": copies} | {
                "% of sentences": copies / len(test),
                "entities": seen,
                "% of entities": ratio(seen, len(mentions)),
            }


def _tokenizers(results: Results, corpora: dict[str, Arena]) -> Iterator[Row]:
    words = {
        name: Counter(w for p in PARTS for s in results.part(view.datasets[0], p) for w in s.tokens)
        for name, view in corpora.items()
    }
    for model, job in results.plan.sources.models.items():
        if not job.output.exists():
            continue
        tokenizer = Tokenizer.from_file(str(job.tokenizer))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        unknown = results.record(job.output)["unknown_id"]
        for corpus, counts in words.items():
            encoded = tokenizer.encode_batch_fast(
                [f" {word}" for word in counts], add_special_tokens=False
            )
            pieces = [
                (e.ids or [unknown], n) for e, n in zip(encoded, counts.values(), strict=True)
            ]
            yield {"corpus": corpus, "model": model} | {
                "subwords per word": sum(len(ids) * n for ids, n in pieces) / counts.total(),
                "% words split": sum(n for ids, n in pieces if len(ids) > 1) / counts.total(),
                "% words unknown": 100
                * sum(n for ids, n in pieces if unknown in ids)
                / counts.total(),
            }
