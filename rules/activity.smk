# Activities of regulators and pathways.


rule fit_activity:
    input:
        unpack(normalised_if_shared),
        unpack(prior_files),
        unpack(chosen_if_unnamed),
        cohort=rules.ingest.output.cohort,
    output:
        **result_folder(f"{DATASET}/activity"),
        model=directory(f"{DATASET}/activity/model"),
        scores=directory(f"{DATASET}/activity/scores"),
        figures=directory(f"{DATASET}/figures/activity"),
    log:
        f"{DATASET}/logs/activity.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(6, base=1500),
        runtime=minutes(0.02),
    params:
        sources=adjusted_sources,
        settings=settings("activity"),
        asked=settings("associations"),
        code=code("fit_activity.py"),
    script:
        "../scripts/fit_activity.py"


rule activity:
    input:
        expand(rules.fit_activity.output, dataset=datasets.for_activity()),
