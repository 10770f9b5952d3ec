from pathlib import Path

from pertinfer.io.pathways import read_pathways
from pertinfer.papers.paradigm.circle_map import pathway_circles, phenotype_of, plot_pathway_circles
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.explanation import find_pathway
from pertinfer.results.h5ad import read_cohort
from pertinfer.results.store import load_model
from pertinfer.results.tables import read_table
from pertinfer.workflow.job import job

with job(snakemake):
    given, options = snakemake.input, snakemake.params.settings
    symbols = Path(given.symbols) if given.symbols else None
    pathways = read_pathways(Path(snakemake.params.pathways), symbols)
    pathway = find_pathway(pathways, options["pathway"])
    cohort, evidence = read_cohort(Path(given.cohort)), load_model(Path(given.evidence), Evidence)
    ipa = read_table(given.ipa, ["pathway", "entity"]).loc[pathway.name]
    phenotype = phenotype_of(cohort, options["phenotype"])
    table = pathway_circles(cohort, evidence, pathway, ipa, phenotype, options["gene"])
    plot_pathway_circles(table, pathway, cohort, Path(snakemake.output[0]).with_suffix(""))
