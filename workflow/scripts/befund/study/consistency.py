"""What is wrong between the sections of a config, each of which is valid alone."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from befund.errors import suggest
from befund.study.config import UNTUNED, Config, Experiment
from befund.study.settings import APPLICABLE, BILSTM, CRF, FINE_TUNING, Kind


def problems_of(config: Config) -> list[str]:
    return _undefined_names(config) or [
        *_models(config),
        *(
            f"experiments.{name}{problem}"
            for name, experiment in config.experiments.items()
            for problem in _experiment(config, experiment)
        ),
    ]


def _undefined_names(config: Config) -> list[str]:
    corpora, models = config.corpora, config.models
    uses: list[tuple[str, Iterable[str | None] | None, Collection[str]]] = [
        *((f"models.{name}.base", [model.base], models) for name, model in models.items()),
        *((f"alignments.{name}", used, corpora) for name, used in config.alignments.items()),
    ]
    for name, e in config.experiments.items():
        place = f"experiments.{name}"
        trainable = [c for c in config.corpora_of(e) if c in corpora and not corpora[c].test_only]
        uses += [
            (f"{place}.alignment", [e.alignment], config.alignments),
            (f"{place}.corpora", e.corpora, config.usable_corpora(e)),
            (f"{place}.train", chain.from_iterable(e.train or []), trainable),
            (f"{place}.models", e.models, models),
            (f"{place}.tuning", e.tuning, [UNTUNED, *config.all_searches()]),
        ]
    problems = [
        f"{place}: '{name}' is not defined{' here' * (name in corpora)}; " + suggest(name, known)
        for place, used, known in uses
        for name in used or []
        if name is not None and name not in known
    ]
    if UNTUNED in config.searches:
        problems.append(f"searches.{UNTUNED}: this name means no search; choose another")
    return problems


def _models(config: Config) -> Iterator[str]:
    for name, model in config.models.items():
        if model.adapt and not (model.base and config.models[model.base].checkpoint):
            yield f"models.{name}: `adapt` needs as its `base` a model that has a `checkpoint`"
        given = model.defaults.given()
        for problem in _foreign(given, {model.architecture or FINE_TUNING}):
            yield f"models.{name}.defaults.{problem}"
        for problem in _foreign(model.adapt.settings.given() if model.adapt else [], {FINE_TUNING}):
            yield f"models.{name}.adapt.settings.{problem}"


def _experiment(config: Config, experiment: Experiment) -> Iterator[str]:
    kinds = {kind for _, kind in config.learners_of(experiment)}
    searches = {n: config.all_searches()[n] for n in experiment.tuning if n != UNTUNED}
    named = {".settings": set(experiment.settings.given())} | {
        f": searches.{name}.space": set(search.space.ranges())
        for name, search in searches.items()
        if search.space
    }
    for place, names in named.items():
        yield from (f"{place}.{problem}" for problem in _foreign(sorted(names), kinds))
        if "learning_rate" in names and BILSTM in kinds and kinds - {BILSTM, CRF}:
            yield (
                f"{place}.learning_rate: no rate suits both a transformer and the BiLSTM-CRF; "
                "give the baselines an experiment of their own"
            )
    if CRF in kinds and any(search.algorithm == "pbt" for search in searches.values()):
        yield ": a CRF has no epochs for a population; give it an experiment of its own"


def _foreign(settings: Iterable[str], kinds: set[Kind]) -> Iterator[str]:
    for name in settings:
        if not any(name in APPLICABLE[kind] for kind in kinds):
            yield f"{name}: is no setting of {' or '.join(sorted(kinds))}"
