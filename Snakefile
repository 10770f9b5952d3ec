# pertinfer: which genes are perturbed in a sample, and what that does to its pathways.
#
# results/<data set>/
#     report.html, patients.tsv  what all methods found: to read, and as a table
#     results.h5ad, networks/    the same for scanpy and Cytoscape
#     cohort.h5ad, intake.tsv    the data as read, and what was matched, merged and dropped
#     stages/                    cached steps
#     drivers/                   verdicts: loss or gain, which variants act, what mimics them
#     nempi/                     perturbations and their network
#     screen/                    a screen's effects, responding cells and working guides
#     activity/                  activities of regulators and pathways, and their associations
#     paradigm/<collection>/     PARADIGM's pathway activities
#     associations/              what those differ with: a table per collection
#     shift/regulons/            losses and gains of function, from the regulators' activities
#     shift/<collection>/        the same by PARADIGM-SHIFT
#     baselines/                 NEMπ beside a classifier; the target `baselines` adds more
#     figures/                   each as .pdf and .png, beside its table; the target `figures` adds those per gene
#     logs/

from snakemake.utils import min_version

min_version("9.19")


configfile: f"{workflow.basedir}/config/config.yaml"
configfile: f"{workflow.basedir}/config/sources.yaml"
configfile: f"{workflow.basedir}/config/nempi_paper.yaml"
configfile: f"{workflow.basedir}/config/nempi_studies.yaml"
configfile: f"{workflow.basedir}/config/paradigm_paper.yaml"
configfile: f"{workflow.basedir}/config/shift.yaml"


report: "rules/captions/workflow.rst"


include: "rules/common.smk"
include: "rules/inputs.smk"
include: "rules/download.smk"
include: "rules/ingest.smk"
include: "rules/nempi.smk"
include: "rules/screen.smk"
include: "rules/activity.smk"
include: "rules/paradigm.smk"
include: "rules/shift.smk"
include: "rules/drivers.smk"
include: "rules/baselines.smk"
include: "rules/figures.smk"
include: "rules/report.smk"
include: "rules/papers/inputs.smk"
include: "rules/papers/simulation_studies.smk"
include: "rules/papers/real_studies.smk"
include: "rules/papers/shift_paper.smk"
include: "rules/papers/paradigm_paper.smk"


rule all:
    default_target: True
    input:
        rules.nempi.input,
        rules.screen.input,
        rules.activity.input,
        rules.paradigm.input,
        rules.reports.input,
