from pertinfer.steps.screen_shards import Shard, measure_shard
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import stages_of

with job(snakemake):
    shard, out = Shard.named(snakemake.wildcards.shard), snakemake.output.measured
    measure_shard(stages_of(snakemake), snakemake.input.plan, shard, out)
