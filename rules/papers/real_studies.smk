# The NEMπ paper's studies on real data, and the target for the whole paper.


CRISPR, CANCER = config["nempi_paper"]["crispr"], config["nempi_paper"]["cancer"]

with exit_on_user_error():
    SCREENS = named_screens()
    check_names("nempi_paper.cancer", "data set", [CANCER["dataset"]], config["datasets"])


# Neither step learns from labels, so all splits share the result.
rule prepare_study:
    input:
        cohort=rules.ingest.output.cohort,
    output:
        normalised=f"{NEMPI_PAPER}/data/{{dataset}}/{{recipe}}/normalised.h5ad",
        log_odds=f"{NEMPI_PAPER}/data/{{dataset}}/{{recipe}}/log_odds.h5ad",
    log:
        f"{NEMPI_PAPER}/logs/data/{{dataset}}/{{recipe}}.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(8),
        runtime=minutes(0.02),
    params:
        code=code("papers/prepare_study.py"),
    script:
        "../../scripts/papers/prepare_study.py"


include: "crispr_study.smk"
include: "cancer_study.smk"


# A target asks for its own files: `fig9` for fig9.* and fig9_fair.*.
REAL_FILES = [
    path
    for name in (
        *("plot_crispr", "plot_crispr_supplement", "plot_cancer_fit", "write_table1"),
        *("plot_pan_cancer", "plot_leave_one_out", "plot_dawnrank", "enrich_p_genes"),
    )
    for path in getattr(rules, name).output
]
REAL_TARGETS = {}
for path in REAL_FILES:
    REAL_TARGETS.setdefault(Path(path).stem.partition("_")[0], []).append(str(path))

for target, files in REAL_TARGETS.items():

    rule:
        name:
            target
        input:
            files,


rule crispr_leakage:
    input:
        rules.plot_leakage.output,


rule nempi_paper:
    input:
        rules.nempi_simulations.input,
        REAL_FILES,
