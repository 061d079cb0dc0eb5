encodings = Jobs(plan.encodings)
runs = Jobs(plan.runs)


rule encode:
    """The one pass of a frozen encoder, which serves all its trials and seeds."""
    input:
        encodings.inputs(ancient),
    output:
        RESULTS / "features/{key}/finished",
    log:
        RESULTS / "logs/encode/{key}.log",
    conda:
        "../../envs/environment.yaml"
    threads: CORES
    resources:
        gpu=GPUS,
        mem_mb=encodings.memory_mb,
        runtime=encodings.minutes,
    params:
        job=encodings.description,
    shell:
        "befund job encode {params.job:q} 2>&1 | tee {log:q}"


rule train:
    """One final run. It takes all local cores, so that two never share a GPU."""
    input:
        runs.inputs(ancient),
    output:
        RESULTS / "runs/{key}/finished",
    log:
        RESULTS / "logs/train/{key}.log",
    wildcard_constraints:
        key="fine-tuning-[a-z0-9-]+",
    conda:
        "../../envs/environment.yaml"
    threads: CORES
    resources:
        gpu=GPUS,
        mem_mb=runs.memory_mb,
        runtime=runs.minutes,
    params:
        job=runs.description,
    shell:
        "befund job train {params.job:q} 2>&1 | tee {log:q}"


use rule train as train_frozen with:
    wildcard_constraints:
        key="feature-extraction-[a-z0-9-]+",
    threads: 1
    resources:
        gpu=0,
        mem_mb=runs.memory_mb,
        runtime=runs.minutes,


use rule train as train_baseline with:
    wildcard_constraints:
        key="(?:bilstm-)?crf-[a-z0-9-]+",
    threads: 1
    resources:
        gpu=0,
        mem_mb=runs.memory_mb,
        runtime=runs.minutes,
