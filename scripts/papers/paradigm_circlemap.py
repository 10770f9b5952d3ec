from pathlib import Path

from pertinfer.papers.paradigm.circle_map import pathway_circles, phenotype_of, plot_pathway_circles
from pertinfer.paradigm.explanation import find_pathway
from pertinfer.paradigm.reading import read_evidence
from pertinfer.results.tables import read_table
from pertinfer.settings import ParadigmSettings
from pertinfer.workflow.job import job
from pertinfer.workflow.pathway_jobs import pathway_arguments

with job(snakemake):
    collection, stages, states, *_ = pathway_arguments(snakemake, ParadigmSettings)
    options = snakemake.params.settings
    pathway = find_pathway(collection.read(stages.inputs), options["pathway"])
    cohort, evidence = stages.cohort, read_evidence(stages, states)
    ipa = read_table(snakemake.input.ipa, ["pathway", "entity"]).loc[pathway.name]
    phenotype = phenotype_of(cohort, options["phenotype"])
    table = pathway_circles(cohort, evidence, pathway, ipa, phenotype, options["gene"])
    plot_pathway_circles(table, pathway, cohort, Path(snakemake.output[0]).with_suffix(""))
