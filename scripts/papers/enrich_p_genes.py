from pathlib import Path

from pertinfer.papers.nempi.cancer_inputs import listed_genes, read_gene_sets
from pertinfer.papers.nempi.enrichment import enrichment
from pertinfer.results.tables import write_table
from pertinfer.workflow.job import job

with job(snakemake):
    sets = read_gene_sets(snakemake.params.source, snakemake.input.symbols)
    table = enrichment(listed_genes(snakemake.params.genes), sets)
    write_table(table, Path(snakemake.output.tableS1))
