# From files to a cohort.


rule simulate_tumours:
    input:
        pathways=datasets.pathway_files("simulated"),
    output:
        **tables(f"{DATASET}/simulated", *datasets.SIMULATED_TUMOURS, "truth"),
        **tables(f"{DATASET}/simulated/tumour_priors", "regulons", "footprints"),
    log:
        f"{DATASET}/logs/simulate.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(0),
        runtime=minutes(0),
    params:
        seed=config["seed"],
        code=code("simulate_tumours.py"),
    script:
        "../scripts/simulate_tumours.py"


rule simulate_screen:
    output:
        **tables(f"{DATASET}/simulated/screen_priors", "regulons", "footprints"),
        screen=f"{DATASET}/simulated/screen.h5ad",
    log:
        f"{DATASET}/logs/simulate_screen.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(0),
        runtime=minutes(0),
    params:
        seed=config["seed"],
        code=code("simulate_screen.py"),
    script:
        "../scripts/simulate_screen.py"


rule ingest:
    input:
        lambda wildcards: datasets.input_files(wildcards.dataset),
    output:
        cohort=f"{DATASET}/cohort.h5ad",
        intake=f"{DATASET}/intake.tsv",
    log:
        f"{DATASET}/logs/ingest.log",
    conda:
        ENVIRONMENT
    threads: threads_for_text
    resources:
        mem_mb=memory_to_ingest,
        runtime=minutes(0.05),
    params:
        sources=sources,
        simulated=lambda wildcards: datasets.is_simulated(wildcards.dataset),
        code=code("ingest.py"),
    script:
        "../scripts/ingest.py"
