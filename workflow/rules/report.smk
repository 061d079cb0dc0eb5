rule evaluate:
    """Scores a run's stored predictions, and fails unless seqeval agrees."""
    input:
        RESULTS / "runs/{key}/validation.parquet",
        RESULTS / "runs/{key}/test.parquet",
    output:
        RESULTS / "runs/{key}/scores.json",
    log:
        RESULTS / "logs/evaluate/{key}.log",
    conda:
        "../../envs/environment.yaml"
    params:
        job=runs.description,
    shell:
        "befund job evaluate {params.job:q} 2>&1 | tee {log:q}"


rule report:
    """Tables, figures and the page. The stamp's name changes with the plan and the report code."""
    input:
        [job.scores for job in plan.runs.values()],
    output:
        RESULTS / "report.html",
        plan.report_stamp(),
    log:
        RESULTS / "logs/report.log",
    conda:
        "../../envs/environment.yaml"
    params:
        config=lambda wildcards, output: plan.config.model_dump_json(),
    shell:
        "befund job report {params.config:q} 2>&1 | tee {log:q}"
