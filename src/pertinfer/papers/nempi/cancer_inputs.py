"""Read what the jobs of the cancer study share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pertinfer.data.pathway import Pathway
from pertinfer.errors import InputError
from pertinfer.io.pathways import read_pathways
from pertinfer.io.pathways.gene_sets import pathway_gene_sets, read_gmt
from pertinfer.papers.nempi.cancer import Study
from pertinfer.papers.nempi.gene_networks import pathway_network, read_links
from pertinfer.results.h5ad import read_cohort, read_frame


def listed_genes(genes: list[str] | None) -> list[str]:
    if genes is None:
        raise InputError(
            "Config, nempi_paper.cancer: its data set has no list of P-genes. Give it `genes`."
        )
    return genes


def read_study(cohort: str, log_odds: str, genes: list[str] | None, seed: int) -> Study:
    return Study(read_cohort(Path(cohort)), read_frame(Path(log_odds)), listed_genes(genes), seed)


def read_network(source: Mapping[str, Any], symbols: Sequence[str]) -> pd.DataFrame:
    if source["is_pathway"]:
        return pathway_network(_pathways(source, symbols))
    return read_links(Path(source["path"]))


def read_gene_sets(source: Mapping[str, Any], symbols: Sequence[str]) -> dict[str, set[str]]:
    if source["is_pathway"]:
        return pathway_gene_sets(_pathways(source, symbols))
    return read_gmt(Path(source["path"]))


def _pathways(source: Mapping[str, Any], symbols: Sequence[str]) -> list[Pathway]:
    return read_pathways(Path(source["path"]), *map(Path, symbols))
