"""From the parameters of a PARADIGM or SHIFT job to the arguments of its step."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pertinfer.paradigm.reading import Collection
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import EvidenceSettings
from pertinfer.workflow.stages import chosen_genes, stages_of

Settings = TypeVar("Settings")


def pathway_arguments(
    snakemake: Any, kind: Callable[..., Settings]
) -> tuple[Collection, Stages, EvidenceSettings, Settings, Path]:
    job = snakemake.params.job
    paths, name = job["pathways"]
    return (
        Collection.of(paths, name) if paths else Collection([], name),
        stages_of(snakemake, job["sources"]),
        EvidenceSettings(**job["states"]),
        kind(**job["settings"] | chosen_genes(snakemake)),
        Path(snakemake.output[0]).parent,
    )
