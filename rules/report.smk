# What all methods found in a data set: the joined table, the report and the exports.

import re
from importlib.resources import files

PAGE_ASSETS = sorted(Path(files("pertinfer"), "report/assets").rglob("*.*"))


rule write_report:
    input:
        cohort=rules.ingest.output.cohort,
        results=results_of,
    output:
        page=captioned(f"{DATASET}/report.html", "Overview"),
        patients=captioned(f"{DATASET}/patients.tsv", "Overview"),
        h5ad=f"{DATASET}/results.h5ad",
        networks=directory(f"{DATASET}/networks"),
    log:
        f"{DATASET}/logs/report.log",
    wildcard_constraints:
        dataset="|".join(map(re.escape, config["analyse"])) or "(?!)",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_with_results(3),
        runtime=minutes(0.01),
    params:
        groups=groups_shown,
        code=code("write_report.py"),
        assets="".join(map(code_hash, PAGE_ASSETS)),
    script:
        "../scripts/write_report.py"


rule reports:
    input:
        expand(rules.write_report.output, dataset=datasets.with_expression()),
        # These figures come as folders, which `figure` does not see.
        [
            report(
                f"{RESULTS}/{dataset}/figures/{stage}",
                caption="captions/other.rst",
                category=dataset,
                subcategory="Figures",
                labels={"name": f"{stage}/{{name}}"},
                patterns=["{name}.png"],
            )
            for stage, names in [
                ("screen", datasets.for_screen()),
                ("activity", datasets.for_activity()),
            ]
            for dataset in names
            if not datasets.is_contrast(dataset)
        ],
