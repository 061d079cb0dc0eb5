"""`befund export`."""

from argparse import Namespace

from befund.files import require_free
from befund.report.handover import choose_model, hand_over
from befund.report.results import Results
from befund.study.plan import read_plan


def run(arguments: Namespace) -> None:
    require_free(arguments.out, folder=True)
    results = Results(read_plan(arguments.config))
    results.require_some()
    choice = choose_model(results, arguments.corpus, arguments.model)
    hand_over(results, choice, arguments.out)
    f1 = 100 * choice.run.validation_f1
    print(f"{arguments.out}: {choice.system.name}, seed {choice.run.seed}, validation F1 {f1:.1f}")
    if missing := len(results.plan.runs) - len(results.finished):
        print(f"warning: {missing} of the study's final runs have not finished, and had no say")
    if better := choice.passed_over:
        print(
            f"warning: {better.name} is better on validation data "
            f"({100 * better.validation_f1:.1f}), and has kept no transformer's weights"
        )
