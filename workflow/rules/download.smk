rule download:
    """The only rule that uses the network. It pins the commit that it fetched."""
    output:
        RESULTS / "checkpoints/{key}/checkpoint.json",
    log:
        RESULTS / "logs/download/{key}.log",
    conda:
        "../../envs/environment.yaml"
    params:
        job=Jobs(plan.downloads).description,
    shell:
        "befund job download {params.job:q} 2>&1 | tee {log:q}"


rule checkpoints:
    """A partial target: download, and nothing else."""
    input:
        [job.output for job in plan.downloads.values()],
