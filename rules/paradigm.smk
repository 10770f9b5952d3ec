# PARADIGM's fit, and what its pathways differ with.

PARADIGM = f"{DATASET}/paradigm/{{collection}}"


rule fit_paradigm:
    input:
        unpack(normalised_if_shared),
        unpack(lambda wildcards: pathway_inputs(wildcards.dataset, wildcards.collection)),
    output:
        **result_folder(PARADIGM, "ipa", "pathways", "pathway_by_sample", "params", "evidence"),
        **tables(PARADIGM, "coverage", "trace", "unconverged"),
        **figure(f"{FIGURES}/{{collection}}/ipa"),
        states=directory(f"{PARADIGM}/states"),
        model=directory(f"{PARADIGM}/model"),
    log:
        f"{DATASET}/logs/paradigm_{{collection}}.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(2, base=2000),
        runtime=minutes(0.5, base=30),
    params:
        job=lambda wildcards: pathway_job(*wildcards, "paradigm"),
        code=code("fit_paradigm.py"),
    script:
        "../scripts/fit_paradigm.py"


# Apart from the fit, so that another question does not repeat it.
rule associate_pathways:
    input:
        unpack(chosen_if_unnamed),
        unpack(normalised_if_shared),
        cohort=rules.ingest.output.cohort,
        by_sample=rules.fit_paradigm.output.pathway_by_sample,
    output:
        table=f"{DATASET}/associations/{{collection}}.tsv",
        held_fixed=f"{DATASET}/held_fixed/{{collection}}.tsv",
    log:
        f"{DATASET}/logs/associations_{{collection}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4),
        runtime=minutes(0.02),
    params:
        sources=adjusted_sources,
        asked=settings("associations"),
        code=code("associate_pathways.py"),
    script:
        "../scripts/associate_pathways.py"


rule paradigm:
    input:
        expand(rules.fit_paradigm.output, zip, **datasets.for_paradigm()),
        expand(rules.associate_pathways.output, zip, **datasets.for_associations()),
