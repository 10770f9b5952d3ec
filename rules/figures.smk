# The figures of each data set.

FIGURES = f"{DATASET}/figures"


rule plot_nempi:
    input:
        phi=rules.fit_nempi.output.phi,
        edges=rules.fit_nempi.output.edges,
        trace=rules.fit_nempi.output.trace,
    output:
        **figure(f"{FIGURES}/gamma"),
        **figure(f"{FIGURES}/network"),
        **figure(f"{FIGURES}/convergence"),
    log:
        f"{DATASET}/logs/plot_nempi.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_with_results(4),
        runtime=minutes(0.01),
    params:
        code=code("plot_nempi.py"),
    script:
        "../scripts/plot_nempi.py"


rule plot_paradigm:
    input:
        ipa=rules.fit_paradigm.output.ipa,
        pathways=rules.fit_paradigm.output.pathways,
    output:
        **figure(f"{FIGURES}/{{collection}}/ipa"),
    log:
        f"{DATASET}/logs/plot_paradigm_{{collection}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(3),
        runtime=minutes(0.01),
    params:
        code=code("plot_paradigm.py"),
    script:
        "../scripts/plot_paradigm.py"


rule figures:
    input:
        expand(rules.plot_nempi.output, dataset=datasets.for_nempi()),
        expand(rules.plot_paradigm.output, zip, **datasets.for_paradigm()),
        expand(rules.fit_screen.output.figures, dataset=datasets.for_screen()),
        expand(rules.fit_activity.output.figures, dataset=datasets.for_activity()),
        expand(rules.judge_drivers.output.figures, dataset=datasets.for_drivers()),
