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


def memory_to_ingest(wildcards, input, attempt):
    """A screen's .h5ad or Zarr is never in memory as a whole."""
    stored = set(datasets.files_read_in_blocks(wildcards.dataset))
    others = [path for path in input if path not in stored]
    in_blocks = min(30 * megabytes(stored), 1000) + 0.1 * megabytes(stored)
    return memory(30, base=1000 + in_blocks)(wildcards, others, attempt)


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
