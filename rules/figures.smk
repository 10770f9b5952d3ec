# The figures of each data set. Most are drawn by the job that has their result in memory.
# SHIFT and `drivers` have several for each gene, which the default target does not wait for.


rule plot_shifts:
    input:
        table=rules.score_shifts.output.shift,
    output:
        figures=report(
            directory(f"{FIGURES}/{{collection}}/shift"),
            caption="captions/circlemap.rst",
            category="{dataset}",
            subcategory="CircleMaps",
            labels={"gene": "{gene}", "collection": "{collection}"},
            patterns=["{gene}_circlemap.png"],
        ),
    log:
        f"{DATASET}/logs/plot_shifts_{{collection}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        code=code("plot_result.py"),
    script:
        "../scripts/plot_result.py"


use rule plot_shifts as plot_drivers with:
    input:
        table=rules.judge_drivers.output.genes,
    output:
        figures=report(
            directory(f"{FIGURES}/drivers"),
            caption="captions/other.rst",
            category="{dataset}",
            subcategory="Figures",
            labels={"name": "drivers/{name}"},
            patterns=["{name}.png"],
        ),
    log:
        f"{DATASET}/logs/plot_drivers.log",


rule drivers:
    input:
        VERDICTS,
        expand(rules.plot_drivers.output, dataset=datasets.for_drivers()),


rule shift:
    input:
        SHIFTS,
        expand(rules.plot_shifts.output, zip, **datasets.for_shift()),


rule figures:
    input:
        rules.nempi.input,
        rules.shift.input,
        rules.drivers.input,
        expand(rules.fit_paradigm.output.ipa_png, zip, **datasets.for_paradigm()),
        expand(rules.fit_screen.output.figures, dataset=datasets.for_screen()),
        expand(rules.fit_activity.output.figures, dataset=datasets.for_activity()),
