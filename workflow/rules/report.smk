rule evaluate:
    """Scores a run's stored predictions, and fails unless seqeval agrees."""
    input:
        ancient(RESULTS / "runs/{key}/finished"),
    output:
        RESULTS / "runs/{key}/scores.json",
    log:
        RESULTS / "logs/evaluate/{key}.log",
    conda:
        "../../envs/environment.yaml"
    params:
        job=Jobs(plan.evaluations).description,
    shell:
        "befund job evaluate {params.job:q} 2>&1 | tee {log:q}"


rule report:
    """Tables, figures and the page. The stamp's name changes with the plan and the report code."""
    input:
        [ancient(job.output) for job in plan.evaluations.values()],
        [ancient(job.output) for job in plan.splits.values()],
        [ancient(job.output) for job in plan.searches.values()],
    output:
        RESULTS / "report.html",
        report(
            directory(plan.report_stamp),
            patterns=["{section}/{name}.{ending}"],
            caption="../report/item.rst",
            category="{section}",
            labels={"name": "{name}", "format": "{ending}"},
        ),
    log:
        RESULTS / "logs/report.log",
    conda:
        "../../envs/environment.yaml"
    params:
        job=lambda wildcards: report_description(plan),
        captions=lambda wildcards: captions(plan),
    shell:
        "befund job report {params.job:q} 2>&1 | tee {log:q}"
