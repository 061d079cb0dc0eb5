"""Default settings and search spaces. A released recipe never changes: results are named by it."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Final, cast, get_args

from befund.errors import BefundError
from befund.files import read_text, write_text
from befund.study.config import Range, Search, Space
from befund.study.settings import (
    APPLICABLE,
    BILSTM,
    CRF,
    FEATURE_EXTRACTION,
    FINE_TUNING,
    NEUTRAL,
    SCHEDULED,
    CrfSettings,
    Kind,
    Recipe,
    Settings,
)

LATEST: Final = "befund-1"
PIN = "recipe.txt"
BENT_BY = {"learning_rate": "layer_decay", "epochs": "min_steps"}

_MINOR = {
    "batch_size": Range(low=16, high=64, step=16),
    "warmup": Range(low=0, high=0.2),
    "weight_decay": Range(low=0, high=0.1),
}
_FINE_TUNING: dict[Recipe, tuple[Settings, Space]] = {
    "bert": (
        Settings(learning_rate=5e-5, epochs=3),
        Space(
            learning_rate=Range(low=1e-5, high=2e-4, log=True),
            epochs=Range(low=2, high=10),
            **_MINOR,
        ),
    ),
    # docs/defaults.md has the evidence.
    "befund-1": (
        Settings(learning_rate=2e-4, epochs=4, min_steps=500, layer_decay=0.8),
        Space(
            learning_rate=Range(low=3e-5, high=5e-4, log=True),
            epochs=Range(low=2, high=8),
            min_steps=Range(low=250, high=1000, log=True),
            layer_decay=Range(low=0.7, high=1),
            warmup=_MINOR["warmup"],
        ),
    ),
}
_OTHERS: dict[Kind, tuple[Settings | CrfSettings, Space]] = {
    # A lone linear layer learns next to nothing at BERT's rate, and its epochs cost little.
    FEATURE_EXTRACTION: (
        Settings(learning_rate=1e-2, epochs=15),
        Space(
            learning_rate=Range(low=1e-3, high=3e-1, log=True),
            epochs=Range(low=5, high=30),
            **_MINOR,
        ),
    ),
    BILSTM: (
        Settings(learning_rate=4e-3, epochs=15, batch_size=32),
        Space(
            learning_rate=Range(low=5e-4, high=2e-2, log=True),
            epochs=Range(low=8, high=30),
            **_MINOR,
        ),
    ),
    CRF: (
        CrfSettings(l1=0.05, l2=0.05, iterations=100),
        Space(l1=Range(low=1e-3, high=3, log=True), l2=Range(low=1e-3, high=3, log=True)),
    ),
}
ADAPTATION = Settings(learning_rate=5e-5, epochs=3, batch_size=64, warmup=0.06, context=128)


def settings_for(
    recipe: Recipe, kind: Kind, given: Mapping[str, float], searched: Collection[str] = ()
) -> Settings | CrfSettings:
    """The recipe's, but for those that the user has `given`.

    Whoever names a rate or the epochs, or a range for them, means just those: a default that
    would bend them is left out.
    """
    off = {bends: NEUTRAL[bends] for name, bends in BENT_BY.items() if name in {*given, *searched}}
    changes = {name: value for name, value in {**off, **given}.items() if name in APPLICABLE[kind]}
    return _entry(recipe, kind)[0].changed(changes)


def search_space(recipe: Recipe, kind: Kind, search: Search) -> Space:
    """The user's ranges that apply to this kind of model or, without any, the recipe's."""
    usable = APPLICABLE[kind] & set(SCHEDULED) if search.algorithm == "pbt" else APPLICABLE[kind]
    own, built_in = (
        {name: bounds for name, bounds in space.ranges().items() if name in usable} if space else {}
        for space in (search.space, _entry(recipe, kind)[1])
    )
    return Space(**own or built_in)


def _entry(recipe: Recipe, kind: Kind) -> tuple[Settings | CrfSettings, Space]:
    return _FINE_TUNING[recipe] if kind == FINE_TUNING else _OTHERS[kind]


def recipe_of(results: Path) -> Recipe:
    """The one that a results folder began with, so that an upgrade renames nothing in it."""
    if not (results / PIN).exists():
        begun = any((results / store).exists() for store in ("runs", "searches"))
        return "bert" if begun else LATEST  # befund 0.1 had one recipe, and pinned none.
    if (name := read_text(results / PIN).strip()) not in get_args(Recipe):
        raise BefundError(f"{results / PIN}: names no recipe that this befund knows")
    return cast(Recipe, name)


def pin_recipe(results: Path) -> None:
    write_text(results / PIN, f"{recipe_of(results)}\n")
