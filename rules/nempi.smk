# Normalisation, log odds and NEMπ.


rule normalise_dataset:
    input:
        cohort=rules.ingest.output.cohort,
    output:
        normalised=f"{DATASET}/stages/normalised.h5ad",
        normaliser=directory(f"{DATASET}/stages/normaliser"),
    log:
        f"{DATASET}/logs/normalise.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(4),
        runtime=minutes(0.01),
    params:
        recipe=recipe_of,
        code=code("normalise.py"),
    script:
        "../scripts/normalise.py"


rule compute_log_odds:
    input:
        cohort=rules.ingest.output.cohort,
        normalised=rules.normalise_dataset.output.normalised,
        normaliser=rules.normalise_dataset.output.normaliser,
    output:
        log_odds=f"{DATASET}/stages/log_odds.h5ad",
        log_odds_model=directory(f"{DATASET}/stages/log_odds_model"),
    log:
        f"{DATASET}/logs/log_odds.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(4),
        runtime=minutes(0.01),
    params:
        code=code("log_odds.py"),
    script:
        "../scripts/log_odds.py"


rule fit_nempi:
    input:
        unpack(log_odds_if_read),
        unpack(screen_if_any),
        unpack(chosen_if_unnamed),
        cohort=rules.ingest.output.cohort,
        normalised=rules.normalise_dataset.output.normalised,
        normaliser=rules.normalise_dataset.output.normaliser,
        network=lambda wildcards: datasets.optional_file(wildcards.dataset, "nempi", "network"),
    output:
        # The record lists Γ, Ω and out-of-fold Γ, which are text or Parquet by their size.
        **result_folder(f"{DATASET}/nempi", "phi", "edges", "theta", "trace"),
        **tables(f"{DATASET}/nempi", "e_genes", "accuracy", "contradicted", "suspects"),
        **figure(f"{FIGURES}/gamma"),
        **figure(f"{FIGURES}/network"),
        **figure(f"{FIGURES}/convergence"),
        graph=f"{DATASET}/nempi/network.graphml",
        model=directory(f"{DATASET}/nempi/model"),
        brief=f"{DATASET}/baselines/brief.tsv",
    log:
        f"{DATASET}/logs/nempi.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(5),
        runtime=minutes(0.1, base=20),
    params:
        sources=adjusted_sources,
        settings=settings("nempi"),
        code=code("fit_nempi.py"),
    script:
        "../scripts/fit_nempi.py"


rule normalise:
    input:
        expand(rules.normalise_dataset.output, dataset=datasets.with_expression()),


rule log_odds:
    input:
        expand(rules.compute_log_odds.output, dataset=datasets.with_expression()),


rule nempi:
    input:
        expand(rules.fit_nempi.output, dataset=datasets.for_nempi()),
