"""`befund mlflow`."""

import shlex
from argparse import Namespace

from befund.report.items import counted
from befund.report.results import Results
from befund.report.tracking import export
from befund.study.locks import holding
from befund.study.plan import read_plan


def run(arguments: Namespace) -> None:
    plan = read_plan(arguments.config)
    results, store = Results(plan), plan.results / "mlflow/mlflow.db"
    results.require_some()
    with holding(store.parent):
        added = export(results, store)
    address = shlex.quote(f"sqlite:///{store}")
    print(f"added {counted(added, 'run')}; see them with: mlflow ui --backend-store-uri {address}")
