rule convert:
    """A corpus's files to Parquet. Their content is in the key, so they need not be inputs."""
    output:
        RESULTS / "corpora/{key}/corpus.json",
    log:
        RESULTS / "logs/convert/{key}.log",
    conda:
        "../../envs/environment.yaml"
    params:
        job=Jobs(plan.conversions).description,
    shell:
        "befund job convert {params.job:q} 2>&1 | tee {log:q}"


rule split:
    """Train, validation and test parts, with aligned labels."""
    input:
        Jobs(plan.splits).inputs(ancient),
    output:
        RESULTS / "splits/{key}/split.json",
    log:
        RESULTS / "logs/split/{key}.log",
    conda:
        "../../envs/environment.yaml"
    params:
        job=Jobs(plan.splits).description,
    shell:
        "befund job split {params.job:q} 2>&1 | tee {log:q}"


rule corpora:
    """A partial target: convert and split, and nothing else."""
    input:
        [job.output for job in plan.splits.values()],
