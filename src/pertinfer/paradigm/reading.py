"""From what a user gives to the pathways and the evidence that PARADIGM and SHIFT run on."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from pertinfer.data.inputs import Inputs
from pertinfer.data.pathway import Pathway
from pertinfer.data.types import DATA_TYPES, USUAL_TYPES
from pertinfer.errors import InputError
from pertinfer.io.genes.symbols import ENSEMBL_ID, mostly
from pertinfer.io.pathways import read_pathways
from pertinfer.io.pathways.naming import pathway_name
from pertinfer.paradigm.evidence import Evidence, discretise
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import EvidenceSettings

Pathways = str | PathLike[str] | Sequence[str | PathLike[str] | Pathway]


class Collection(NamedTuple):
    """Pathways or the files that hold them, and what the report calls them."""

    parts: list[Path | Pathway]
    name: str

    @classmethod
    def of(cls, given: Pathways, name: str = "") -> "Collection":
        listed = [given] if isinstance(given, str | PathLike) else list(given)
        if not listed or not all(isinstance(part, str | PathLike | Pathway) for part in listed):
            raise InputError("pathways: give the path of a file or folder, or a list of them.")
        parts = [part if isinstance(part, Pathway) else Path(part) for part in listed]
        named = pathway_name(parts[0].resolve()) if isinstance(parts[0], Path) else ""
        return cls(parts, name or (named if len(parts) == 1 else "") or "pathways")

    @property
    def files(self) -> list[Path]:
        return [part for part in self.parts if isinstance(part, Path)]

    def read(self, inputs: Inputs) -> list[Pathway]:
        return [
            pathway
            for part in self.parts
            for pathway in (
                read_pathways(part, inputs.symbols) if isinstance(part, Path) else [part]
            )
        ]


def given_data_types(inputs: Inputs) -> list[str]:
    """Whoever passes a data type to PARADIGM itself means it to be used."""
    return [name for name in DATA_TYPES if name in USUAL_TYPES or name in inputs.measurements]


def stages_for(pathways: Sequence[Pathway], stages: Stages) -> Stages:
    """Read the data as tumours. Ensembl ids are kept if the pathways name their genes so too."""
    if mostly([gene for pathway in pathways for gene in pathway.genes], ENSEMBL_ID.fullmatch):
        return stages.assuming("bulk")
    return stages.as_tumours()


def read_evidence(stages: Stages, settings: EvidenceSettings) -> Evidence:
    if stages.inputs.discrete:
        return discretise(stages.cohort, settings, discrete=True)
    return discretise(stages.cohort, settings, normalised=stages.normalised)
