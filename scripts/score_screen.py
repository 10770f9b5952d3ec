from pertinfer.steps.screen_shards import Shard, score_shard
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import stages_of

with job(snakemake):
    shard, files = Shard.named(snakemake.wildcards.shard), snakemake.input
    out = snakemake.output.scored
    score_shard(stages_of(snakemake), files.plan, shard, files.expected, out)
