# A cohort's drivers: which they are, and the verdicts from what the other stages found of them.


rule choose_drivers:
    input:
        unpack(normalised_if_shared),
        cohort=rules.ingest.output.cohort,
    output:
        chosen=CHOSEN_DRIVERS,
    log:
        f"{DATASET}/logs/choose_drivers.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4),
        runtime=minutes(0.01),
    params:
        code=code("choose_drivers.py"),
    script:
        "../scripts/choose_drivers.py"


rule judge_drivers:
    input:
        unpack(normalised_if_shared),
        unpack(chosen_if_unnamed),
        cohort=rules.ingest.output.cohort,
        accuracy=rules.fit_nempi.output.accuracy,
        shifts=shifts_of,
    output:
        **result_folder(f"{DATASET}/drivers", "genes", "variants", "phenocopies", "suspects"),
        **tables(f"{DATASET}/drivers", "survival", "curves"),
    log:
        f"{DATASET}/logs/drivers.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(6, base=1500),
        runtime=minutes(0.02),
    params:
        sources=adjusted_sources,
        asked=settings("associations"),
        code=code("judge_drivers.py"),
    script:
        "../scripts/judge_drivers.py"


VERDICTS = expand(rules.judge_drivers.output, dataset=datasets.for_drivers())
