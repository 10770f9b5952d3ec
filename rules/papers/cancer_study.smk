# The NEMπ paper's breast-cancer study, on the cohort that the config names.

CANCER_DATA = study_data(CANCER["dataset"], CANCER["recipe"])
del CANCER_DATA["normalised"]
CANCER_GENES = datasets.genes(CANCER["dataset"])
CANCER_SYMBOLS = datasets.sources(CANCER["dataset"]).get("symbols")
CANCER_SETTINGS = {key: CANCER[key] for key in ("estimator", "copy_number_cut")}
CANCER_RUNS = f"{NEMPI_PAPER}/runs/cancer/{CANCER['dataset']}"
PRIOR_NETWORK = prior_knowledge(CANCER["network"], "string")
GENE_SETS = prior_knowledge(CANCER["gene_sets"], "go")

LEAVE_ONE_OUT = CANCER["leave_one_out"]
LEAVE_ONE_OUT_GROUPS = {
    group: kept
    for group, methods in METHOD_GROUPS.items()
    if (kept := [method for method in methods if method not in LEAVE_ONE_OUT["without"]])
}


rule plot_cancer_fit:
    input:
        **CANCER_DATA,
    output:
        **paper_figures("fig7", "fig8", "fig9", "fig9_fair", "figS10", "figS11"),
    log:
        f"{NEMPI_PAPER}/logs/cancer_fit.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(6),
        runtime=10,
    params:
        genes=CANCER_GENES,
        seed=config["seed"],
        settings=CANCER_SETTINGS,
        code=code("papers/plot_cancer_fit.py"),
    script:
        "../../scripts/papers/plot_cancer_fit.py"


rule compare_on_cancer:
    input:
        **CANCER_DATA,
    output:
        scores=f"{CANCER_RUNS}/table1/{{methods}}.tsv",
    log:
        f"{NEMPI_PAPER}/logs/table1/{{methods}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(6),
        runtime=60,
    params:
        genes=CANCER_GENES,
        seed=config["seed"],
        methods=lambda wildcards: METHOD_GROUPS[wildcards.methods],
        settings=CANCER_SETTINGS,
        code=code("papers/compare_on_cancer.py"),
    script:
        "../../scripts/papers/compare_on_cancer.py"


rule write_table1:
    input:
        cohort=CANCER_DATA["cohort"],
        runs=expand(rules.compare_on_cancer.output, methods=list(METHOD_GROUPS)),
    output:
        **tables(NEMPI_PAPER, "table1", "table1_fair"),
    log:
        f"{NEMPI_PAPER}/logs/table1.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(3),
        runtime=10,
    params:
        code=code("papers/write_table1.py"),
    script:
        "../../scripts/papers/write_table1.py"


rule run_pan_cancer:
    input:
        **CANCER_DATA,
    output:
        scores=f"{CANCER_RUNS}/pan_cancer/{{methods}}/{{first}}-{{last}}.tsv",
    log:
        f"{NEMPI_PAPER}/logs/pan_cancer/{{methods}}/{{first}}-{{last}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(6),
        runtime=60 * RUNS_PER_JOB,
    params:
        draw=CANCER["pan_cancer"],
        seed=config["seed"],
        methods=lambda wildcards: METHOD_GROUPS[wildcards.methods],
        settings=CANCER_SETTINGS,
        code=code("papers/run_pan_cancer.py"),
    script:
        "../../scripts/papers/run_pan_cancer.py"


rule plot_pan_cancer:
    input:
        cohort=CANCER_DATA["cohort"],
        runs=expand(in_batches(rules.run_pan_cancer.output), methods=list(METHOD_GROUPS)),
    output:
        **paper_figures("figS12", "figS12_fair", "figS12_time"),
        **tables(NEMPI_PAPER, "figS12_tests"),
    log:
        f"{NEMPI_PAPER}/logs/figS12.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(3),
        runtime=10,
    params:
        estimator=CANCER["estimator"],
        code=code("papers/plot_pan_cancer.py"),
    script:
        "../../scripts/papers/plot_pan_cancer.py"


rule leave_one_out:
    input:
        **CANCER_DATA,
    output:
        scores=f"{CANCER_RUNS}/leave_one_out/{{methods}}/{{batch}}.tsv",
    log:
        f"{NEMPI_PAPER}/logs/leave_one_out/{{methods}}/{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(3),
        runtime=120,
    params:
        genes=CANCER_GENES,
        seed=config["seed"],
        methods=lambda wildcards: LEAVE_ONE_OUT_GROUPS[wildcards.methods],
        batches=LEAVE_ONE_OUT["batches"],
        code=code("papers/leave_one_out.py"),
    script:
        "../../scripts/papers/leave_one_out.py"


rule plot_leave_one_out:
    input:
        cohort=CANCER_DATA["cohort"],
        runs=expand(
            rules.leave_one_out.output,
            methods=list(LEAVE_ONE_OUT_GROUPS),
            batch=range(LEAVE_ONE_OUT["batches"]),
        ),
    output:
        **paper_figures("figS13", "figS13_fair"),
    log:
        f"{NEMPI_PAPER}/logs/figS13.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(3),
        runtime=10,
    params:
        code=code("papers/plot_leave_one_out.py"),
    script:
        "../../scripts/papers/plot_leave_one_out.py"


rule plot_dawnrank:
    input:
        **CANCER_DATA,
        network=PRIOR_NETWORK["files"],
        symbols=[CANCER_SYMBOLS] if CANCER_SYMBOLS else [],
    output:
        **paper_figures("figS14"),
        **tables(NEMPI_PAPER, "figS14_scores"),
    log:
        f"{NEMPI_PAPER}/logs/figS14.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(6),
        runtime=10,
    params:
        genes=CANCER_GENES,
        seed=config["seed"],
        source=PRIOR_NETWORK,
        code=code("papers/plot_dawnrank.py"),
    script:
        "../../scripts/papers/plot_dawnrank.py"


rule enrich_p_genes:
    input:
        gene_sets=GENE_SETS["files"],
        symbols=[CANCER_SYMBOLS] if CANCER_SYMBOLS else [],
    output:
        **tables(NEMPI_PAPER, "tableS1"),
    log:
        f"{NEMPI_PAPER}/logs/tableS1.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        genes=CANCER_GENES,
        source=GENE_SETS,
        code=code("papers/enrich_p_genes.py"),
    script:
        "../../scripts/papers/enrich_p_genes.py"
