from pertinfer.papers.paradigm.figures import decoys
from pertinfer.paradigm.reading import read_evidence
from pertinfer.settings import ParadigmSettings
from pertinfer.workflow.job import job
from pertinfer.workflow.pathway_jobs import pathway_arguments

with job(snakemake):
    collection, stages, states, settings, out = pathway_arguments(snakemake, ParadigmSettings)
    evidence, pathways = read_evidence(stages, states), collection.read(stages.inputs)
    stages.release()
    decoys(stages.cohort, evidence, pathways, settings, out, stages.threads)
