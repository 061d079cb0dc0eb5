# befund: from a corpus to a report. config/README.md describes the config.

from snakemake.utils import min_version

from befund.study.rules import (
    Jobs,
    captions,
    explain_failure,
    load_plan,
    report_description,
    shell_prefix,
    start,
)

min_version("9.27")

plan = load_plan(workflow)
RESULTS = plan.results
CORES = workflow.resource_settings.cores or 2
GPUS = 0 if plan.config.device == "cpu" else 1
shell.prefix(shell_prefix(workflow))

if workflow.is_main_process:
    logger.info(f"The study has {plan.summary()}. Its defaults are the recipe {plan.recipe}.")
    for problem in plan.sources.missing.values():
        logger.warning(problem)


onstart:
    start(workflow, plan)


onerror:
    logger.error(explain_failure(plan))


# For `--sdm apptainer`; envs/befund.def builds it.
container: "befund.sif"


report: "workflow/report/workflow.rst"


wildcard_constraints:
    key="[a-z0-9-]+",
    trials="[0-9]+",


localrules:
    convert,
    split,
    gather,
    download,
    evaluate,
    report,


rule all:
    input:
        RESULTS / "report.html",
        plan.report_stamp,


include: "workflow/rules/corpus.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/adapt.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/report.smk"
