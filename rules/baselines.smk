# NEMπ against classifiers on a data set.


rule compare_methods:
    input:
        unpack(chosen_if_unnamed),
        cohort=rules.ingest.output.cohort,
        normalised=rules.normalise_dataset.output.normalised,
        normaliser=rules.normalise_dataset.output.normaliser,
        log_odds=rules.compute_log_odds.output.log_odds,
        log_odds_model=rules.compute_log_odds.output.log_odds_model,
        network=lambda wildcards: datasets.optional_file(wildcards.dataset, "nempi", "network"),
    output:
        **tables(f"{DATASET}/baselines", "splits", "summary"),
        **figure(f"{DATASET}/baselines/comparison"),
    log:
        f"{DATASET}/logs/baselines.log",
    priority: 1  # long, so it should not be left to run alone at the end
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(12),
        runtime=minutes(0.5, base=30),
    params:
        sources=adjusted_sources,
        settings=settings("baselines"),
        nempi=settings("nempi"),
        code=code("compare_methods.py"),
    script:
        "../scripts/compare_methods.py"


rule baselines:
    input:
        expand(rules.compare_methods.output, dataset=datasets.for_nempi()),
