"""Small corpora, random checkpoints and studies for the tests."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

from befund.corpus.sentence import Sentence, Span
from befund.corpus.tags import to_iob2

ROOT = Path(__file__).parents[1]
BEFUND = [sys.executable, "-m", "befund"]
PACKED = ["bert", "distilbert", "electra", "roberta", "xlm-roberta", "modernbert"]
MARKER = "Quokkaschwindel"  # A corpus word that nothing shareable may hold.
MENTIONS = {
    "DIAG": ["Ödem", "akute Pankreatitis", "Aszites", "fokale Läsion", MARKER],
    "MED": ["Furosemid", "Ramipril", "Heparin"],
}
FILLERS = ["bei", "wir", "gaben", "kein", "und", "seit", "gestern", "täglich", ",", "5", "mg"]
WORDS = FILLERS + [word for names in MENTIONS.values() for name in names for word in name.split()]


def sentences(count, seed=0, longest=6, mentions=MENTIONS):
    rng = random.Random(seed)
    made = []
    for number in range(count):
        tokens, spans = [], []
        for _ in range(rng.randint(1, longest)):
            if rng.random() < 0.3:
                label = rng.choice(sorted(mentions))
                words = rng.choice(mentions[label]).split()
                spans.append(Span(len(tokens), len(tokens) + len(words), label))
                tokens += words
            else:
                tokens.append(rng.choice(FILLERS))
        made.append(Sentence(number, tokens, spans))
    return made


def parts(train=96, longest=6):
    sizes = {"train": train, "validation": 24, "test": 24}
    return {part: sentences(n, seed, longest) for seed, (part, n) in enumerate(sizes.items())}


def write_conll(path, corpus):
    blocks = (
        "".join(
            f"{token}\t{'NN' if token[0].isupper() else 'XY'}\t{tag}\n"
            for token, tag in zip(s.tokens, to_iob2(s.spans, len(s.tokens)), strict=True)
        )
        for s in corpus
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(blocks), encoding="utf-8")
    return path


def tokenizer(architecture):
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    letters = sorted(set("".join(WORDS)))
    if architecture in ("roberta", "modernbert"):
        trained = ByteLevelBPETokenizer()
        special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        trained.train_from_iterator(
            [" " + " ".join(WORDS)], 345, 1, special_tokens=special, show_progress=False
        )
        model = json.loads(trained.to_str())["model"]
        return transformers.RobertaTokenizer(model["vocab"], list(map(tuple, model["merges"])))
    if architecture == "xlm-roberta":
        pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *letters]
        pieces += [*sorted({f"▁{word[:5]}" for word in WORDS}), "<mask>"]
        return transformers.XLMRobertaTokenizer([(piece, -1.0) for piece in pieces])
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    pieces += [f"##{letter}" for letter in letters] + [word[:7] for word in WORDS]
    pieces += [f"unbenutzt{number}" for number in range(20)]
    vocabulary = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    return transformers.BertTokenizer(vocabulary, do_lower_case=False)


def checkpoint(folder, architecture="bert", seed=0, **settings):
    import torch
    import transformers

    words = tokenizer(architecture)
    sizes = {"vocab_size": len(words), "pad_token_id": words.pad_token_id}
    sizes |= {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= {"max_position_embeddings": 66, "initializer_range": 0.1}
    sizes |= {"hidden_dim" if architecture == "distilbert" else "intermediate_size": 48}
    if architecture == "modernbert":
        sizes |= {"local_attention": 8, "global_attn_every_n_layers": 2}
        sizes |= dict.fromkeys(["bos_token_id", "cls_token_id"], 0)
        sizes |= dict.fromkeys(["eos_token_id", "sep_token_id"], 2)
    config = transformers.AutoConfig.for_model(architecture, **sizes | settings)
    torch.manual_seed(seed)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    words.save_pretrained(folder)
    return folder


def clone(folder):
    """The files of a fresh clone that running a study needs."""
    folder.mkdir(parents=True)
    for name in ("workflow/rules", "workflow/report", "config", "envs", "profiles"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    (folder / "slurm").symlink_to((ROOT / "slurm").readlink())
    return folder


def snakemake(folder, *arguments, env=None, fails=False, prefix=()):
    """Returns all that it printed."""
    done = subprocess.run(
        [*prefix, sys.executable, "-m", "snakemake", *map(str, arguments)],
        cwd=folder,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        umask=0,
    )
    assert bool(done.returncode) == fails, done.stdout
    return done.stdout


def planned(folder, *arguments, env=None):
    """Jobs per rule in a dry run."""
    table = (
        snakemake(folder, "-n", *arguments, env=env)
        .partition("Job stats:")[2]
        .partition("total")[0]
    )
    rows = [line.split() for line in table.splitlines()[3:]]
    return {rule: int(count) for rule, count in rows if rule != "all"}


def study(folder, models, **more):
    """A clone with a tiny corpus and `study.yaml`, which is JSON and so also YAML."""
    if not folder.exists():
        clone(folder)
        write_conll(folder / "data/letters.conll", sentences(120))
    space = {"learning_rate": {"low": 2e-3, "high": 2e-2, "log": True}}
    config = {
        "corpora": {"letters": {"path": "data/letters.conll"}},
        "models": {name: {"checkpoint": str(path)} for name, path in models.items()},
        "searches": {"quick": {"trials": 3, "space": space}},
    }
    (folder / "study.yaml").write_text(json.dumps(config | more))
    return folder


def default_study(folder, checkpoint, **more):
    """As the default config, so that the command is the one that users type."""
    study(folder, {"tiny": checkpoint}, **more)
    shutil.move(folder / "study.yaml", folder / "config/config.yaml")
    return folder


def experiment(**more):
    settings = {"learning_rate": 3e-3, "epochs": 5, "batch_size": 8}
    return {"tuning": ["default", "quick"], "seeds": [1], "settings": settings} | more
