adaptations = Jobs(plan.adaptations)


rule gather:
    """Plain text for pre-training, without the sentences of any validation or test part."""
    input:
        Jobs(plan.texts).inputs(ancient),
    output:
        RESULTS / "texts/{key}/text.json",
    log:
        RESULTS / "logs/gather/{key}.log",
    conda:
        "../../envs/environment.yaml"
    params:
        job=Jobs(plan.texts).description,
    shell:
        "befund job gather {params.job:q} 2>&1 | tee {log:q}"


rule adapt:
    """Domain-adaptive pre-training. Its model stands in for a checkpoint."""
    input:
        adaptations.inputs(ancient),
    output:
        RESULTS / "adapted/{key}/finished",
    log:
        RESULTS / "logs/adapt/{key}.log",
    conda:
        "../../envs/environment.yaml"
    threads: CORES
    resources:
        gpu=GPUS,
        mem_mb=adaptations.memory_mb,
        runtime=adaptations.minutes,
    params:
        job=adaptations.description,
    shell:
        "befund job adapt {params.job:q} 2>&1 | tee {log:q}"
