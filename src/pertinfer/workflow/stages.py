"""A job's view of the stages that earlier jobs have stored."""

from collections.abc import Mapping
from typing import Any

from pertinfer.data.inputs import Inputs
from pertinfer.preprocess.stages import Stages
from pertinfer.results.tables import read_table


def stages_of(snakemake: Any, sources: Mapping[str, Any] | None = None) -> Stages:
    """The rule's inputs are named as `Stages` knows them. `sources` are the data set's files."""
    return Stages(Inputs(**sources or {}), snakemake.threads, dict(snakemake.input.items()))


def chosen_genes(snakemake: Any) -> dict[str, Any]:
    """The setting `genes`, where an earlier job has chosen the cohort's likely drivers."""
    chosen = snakemake.input.get("chosen")
    return {"genes": read_table(chosen, text=["gene"])["gene"].tolist()} if chosen else {}
