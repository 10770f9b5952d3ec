# The figures of the PARADIGM-SHIFT paper, and the CircleMap of the PARADIGM paper.

SHIFT_PAPER = f"{RESULTS}/paradigm_paper"
GENE_TARGETS = ("shift_rb1", "shift_tp53", "shift_nfe2l2")

with exit_on_user_error():
    for target in (*GENE_TARGETS, "shift_ranking", "paradigm_circlemap"):
        check_source(target, config[target])


rule shift_of_gene:
    input:
        unpack(lambda wildcards: pathway_inputs(*source_of(wildcards.target))),
    output:
        **result_folder(f"{SHIFT_PAPER}/{{target}}", *SHIFT_TABLES),
        **figure(f"{SHIFT_PAPER}/{{target}}/tracks"),
        **figure(f"{SHIFT_PAPER}/{{target}}/separation"),
        **figure(f"{SHIFT_PAPER}/{{target}}/circlemap"),
    log:
        f"{SHIFT_PAPER}/logs/{{target}}.log",
    wildcard_constraints:
        target="|".join(GENE_TARGETS),
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(4, base=2000),
        runtime=minutes(0.02),
    params:
        job=lambda wildcards: pathway_job(
            *source_of(wildcards.target),
            "shift",
            genes=[config[wildcards.target]["gene"]],
            holds_confounders=False,
        ),
        code=code("papers/shift_of_gene.py"),
    script:
        "../../scripts/papers/shift_of_gene.py"


rule shift_rb1:
    input:
        expand(rules.shift_of_gene.output, target="shift_rb1"),


rule shift_tp53:
    input:
        expand(rules.shift_of_gene.output, target="shift_tp53"),


rule shift_nfe2l2:
    input:
        expand(rules.shift_of_gene.output, target="shift_nfe2l2"),


rule shift_ranking:
    input:
        **pathway_inputs(*source_of("shift_ranking")),
    output:
        **result_folder(f"{SHIFT_PAPER}/shift_ranking", *SHIFT_TABLES),
        **figure(f"{SHIFT_PAPER}/shift_ranking/ranking"),
    log:
        f"{SHIFT_PAPER}/logs/shift_ranking.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(4, base=2000),
        runtime=minutes(0.5, base=30),
    params:
        job=pathway_job(*source_of("shift_ranking"), "shift", genes=None, holds_confounders=False),
        code=code("papers/shift_ranking.py"),
    script:
        "../../scripts/papers/shift_ranking.py"


rule paradigm_circlemap:
    input:
        **pathway_inputs(*source_of("paradigm_circlemap")),
        ipa=rules.fit_paradigm.output.ipa.format(**config["paradigm_circlemap"]),
    output:
        **figure(f"{SHIFT_PAPER}/paradigm_circlemap"),
    log:
        f"{SHIFT_PAPER}/logs/paradigm_circlemap.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4),
        runtime=minutes(0.01),
    params:
        job=pathway_job(*source_of("paradigm_circlemap"), "paradigm"),
        settings=config["paradigm_circlemap"],
        code=code("papers/paradigm_circlemap.py"),
    script:
        "../../scripts/papers/paradigm_circlemap.py"
