# The studies of the PARADIGM paper. The config's `paradigm_paper` section names the data of each.


PARADIGM_PAPER = f"{RESULTS}/paradigm_paper"
PARADIGM_STUDIES = config["paradigm_paper"]

with exit_on_user_error():
    for study, chosen in PARADIGM_STUDIES.items():
        check_source(f"paradigm_paper.{study}", chosen)


rule correlate_edges:
    input:
        cohort=paper_file("correlations", rules.ingest.output.cohort),
        pathways=datasets.pathway_files(PARADIGM_STUDIES["correlations"]["collection"]),
        symbols=datasets.sources(PARADIGM_STUDIES["correlations"]["dataset"]).get("symbols", []),
    output:
        **figure(f"{PARADIGM_PAPER}/correlations"),
        **tables(PARADIGM_PAPER, "correlations_summary"),
    log:
        f"{PARADIGM_PAPER}/logs/correlate_edges.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(8),
        runtime=minutes(0.02),
    params:
        pathways=lambda wildcards: datasets.collection(
            PARADIGM_STUDIES["correlations"]["collection"]
        ),
        seed=config["seed"],
        code=code("papers/correlate_edges.py"),
    script:
        "../../scripts/papers/correlate_edges.py"


DECOYS = PARADIGM_STUDIES["decoys"]["dataset"], PARADIGM_STUDIES["decoys"]["collection"]


rule rank_decoys:
    input:
        **pathway_inputs(*DECOYS),
    output:
        **figure(f"{PARADIGM_PAPER}/decoys"),
    log:
        f"{PARADIGM_PAPER}/logs/rank_decoys.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(8, base=2000),
        runtime=minutes(0.5, base=30),
    params:
        job=pathway_job(*DECOYS, "paradigm"),
        code=code("papers/rank_decoys.py"),
    script:
        "../../scripts/papers/rank_decoys.py"


rule plot_significance:
    input:
        cohort=paper_file("significance", rules.ingest.output.cohort),
        record=paper_file("significance", rules.fit_paradigm.output.record),
        model=paper_file("significance", rules.fit_paradigm.output.model),
    output:
        **figure(f"{PARADIGM_PAPER}/significance"),
    log:
        f"{PARADIGM_PAPER}/logs/plot_significance.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4),
        runtime=minutes(0.02),
    params:
        pathway=PARADIGM_STUDIES["significance"]["pathway"],
        code=code("papers/plot_significance.py"),
    script:
        "../../scripts/papers/plot_significance.py"


rule cluster_patients:
    input:
        cohort=paper_file("clusters", rules.ingest.output.cohort),
        ipa=paper_file("clusters", rules.fit_paradigm.output.ipa),
    output:
        **figure(f"{PARADIGM_PAPER}/clusters"),
        **tables(PARADIGM_PAPER, "cluster_members"),
    log:
        f"{PARADIGM_PAPER}/logs/cluster_patients.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4),
        runtime=minutes(0.02),
    params:
        settings=PARADIGM_STUDIES["clusters"],
        code=code("papers/cluster_patients.py"),
    script:
        "../../scripts/papers/cluster_patients.py"


rule compare_survival:
    input:
        cohort=paper_file("clusters", rules.ingest.output.cohort),
        members=rules.cluster_patients.output.cluster_members,
    output:
        **figure(f"{PARADIGM_PAPER}/survival"),
        **tables(PARADIGM_PAPER, "survival_tests"),
    log:
        f"{PARADIGM_PAPER}/logs/compare_survival.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4),
        runtime=minutes(0.02),
    params:
        time=PARADIGM_STUDIES["clusters"]["time"],
        event=PARADIGM_STUDIES["clusters"]["event"],
        code=code("papers/compare_survival.py"),
    script:
        "../../scripts/papers/compare_survival.py"


rule view_pathway:
    input:
        cohort=paper_file("foxm1", rules.ingest.output.cohort),
        ipa=paper_file("foxm1", rules.fit_paradigm.output.ipa),
        evidence=paper_file("foxm1", rules.fit_paradigm.output.evidence),
        model=paper_file("foxm1", rules.fit_paradigm.output.model),
    output:
        **figure(f"{PARADIGM_PAPER}/foxm1_overview"),
        **figure(f"{PARADIGM_PAPER}/foxm1_activities"),
        **figure(f"{PARADIGM_PAPER}/foxm1_network"),
    log:
        f"{PARADIGM_PAPER}/logs/view_pathway.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4),
        runtime=minutes(0.02),
    params:
        pathway=PARADIGM_STUDIES["foxm1"]["pathway"],
        code=code("papers/view_pathway.py"),
    script:
        "../../scripts/papers/view_pathway.py"


rule paradigm_correlations:
    input:
        rules.correlate_edges.output,


rule paradigm_decoys:
    input:
        rules.rank_decoys.output,


rule paradigm_significance:
    input:
        rules.plot_significance.output,


rule paradigm_clusters:
    input:
        rules.cluster_patients.output,
        rules.compare_survival.output,


rule paradigm_foxm1:
    input:
        rules.view_pathway.output,


rule paradigm_paper:
    input:
        rules.paradigm_correlations.input,
        rules.paradigm_decoys.input,
        rules.paradigm_significance.input,
        rules.paradigm_clusters.input,
        rules.paradigm_foxm1.input,
        rules.paradigm_circlemap.output,
        rules.shift_rb1.input,
        rules.shift_tp53.input,
        rules.shift_nfe2l2.input,
        rules.shift_ranking.output,
