# The NEMπ paper's CRISPR study. A job is a few runs on one screen, with one share of labels hidden.

SCREEN_RUN = "{kind}/{methods}/{screen}/{share}/{first}-{last}"
SHARES = sorted({CRISPR["unlabelled"], *CRISPR["also_unlabelled"]})


rule run_screen:
    input:
        unpack(screen_data),
    output:
        scores=f"{NEMPI_PAPER}/runs/crispr/{SCREEN_RUN}.tsv",
    log:
        f"{NEMPI_PAPER}/logs/crispr/{SCREEN_RUN}.log",
    wildcard_constraints:
        kind="leak_free|leaky",
        screen="[^/]+",
        share="[^/]+",
        first=r"\d+",
        last=r"\d+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2, base=2000),
        runtime=minutes(0, base=120 * RUNS_PER_JOB),  # without the extra `intel`, forests are slow
    params:
        design=screen_design,
        code=code("papers/run_screen.py"),
    script:
        "../../scripts/papers/run_screen.py"


rule plot_crispr:
    input:
        runs=lambda wildcards: screen_runs("leak_free"),
    output:
        **paper_figures("fig6", "fig6_fair"),
    log:
        f"{NEMPI_PAPER}/logs/crispr.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        screens=SCREENS,
        code=code("papers/plot_crispr.py"),
    script:
        "../../scripts/papers/plot_crispr.py"


rule plot_crispr_supplement:
    input:
        runs=lambda wildcards: screen_runs("leak_free", shares=SHARES),
    output:
        **paper_figures("figS7", "figS8", "figS9", "figS7_fair", "figS8_fair", "figS9_fair"),
    log:
        f"{NEMPI_PAPER}/logs/crispr_supplement.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        screens=SCREENS,
        share=CRISPR["unlabelled"],
        code=code("papers/plot_crispr_supplement.py"),
    script:
        "../../scripts/papers/plot_crispr_supplement.py"


rule plot_leakage:
    input:
        runs=lambda wildcards: screen_runs("leak_free", "leaky"),
    output:
        **paper_figures("crispr_leakage", "crispr_leakage_fair"),
    log:
        f"{NEMPI_PAPER}/logs/crispr_leakage.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        screens=SCREENS,
        code=code("papers/plot_leakage.py"),
    script:
        "../../scripts/papers/plot_leakage.py"
