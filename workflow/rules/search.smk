searches = Jobs(plan.searches)


rule search:
    """All trials of one search. Its results are no outputs, or Snakemake would delete them."""
    input:
        searches.inputs(ancient),
    output:
        RESULTS / "searches/{key}/finished-{trials}",
    log:
        RESULTS / "logs/search/{key}/{trials}.log",
    wildcard_constraints:
        key="fine-tuning-[a-z0-9-]+",
    conda:
        "../../envs/environment.yaml"
    threads: CORES
    resources:
        gpu=GPUS,
        mem_mb=searches.memory_mb,
        runtime=searches.minutes,
    params:
        job=searches.description,
    shell:
        "befund job search {params.job:q} 2>&1 | tee {log:q}"


use rule search as search_frozen with:
    wildcard_constraints:
        key="feature-extraction-[a-z0-9-]+",
    threads: 1
    resources:
        gpu=0,
        mem_mb=searches.memory_mb,
        runtime=searches.minutes,


use rule search as search_baseline with:
    wildcard_constraints:
        key="(?:bilstm-)?crf-[a-z0-9-]+",
    threads: 1
    resources:
        gpu=0,
        mem_mb=searches.memory_mb,
        runtime=searches.minutes,
