"""PARADIGM from files to a folder of results."""

from functools import partial
from pathlib import Path

import pandas as pd

from pertinfer.activity.associations import COLUMNS, INDEX
from pertinfer.data.inputs import paths_in
from pertinfer.paradigm.associations import associate_pathways
from pertinfer.paradigm.fitting import fit_pathways
from pertinfer.paradigm.reading import Collection
from pertinfer.paradigm.result import Fitted
from pertinfer.preprocess.stages import Stages
from pertinfer.results.held_fixed import write_held_fixed
from pertinfer.results.tables import read_table, write_table
from pertinfer.settings import AssociationSettings, EvidenceSettings, ParadigmSettings
from pertinfer.steps.produce import Draw, produce


def run_paradigm(
    pathways: Collection,
    stages: Stages,
    states: EvidenceSettings,
    settings: ParadigmSettings,
    out: Path,
    asked: AssociationSettings | None = None,
    draw: Draw | None = None,
) -> Fitted:
    inputs = [*pathways.files, *paths_in(stages.inputs), *paths_in(settings)]
    compute = partial(fit_pathways, pathways, stages, states, settings, asked)
    return produce(Fitted.layout(), compute, inputs, out, stages.threads, draw)


def run_associations(
    stages: Stages,
    paradigm_folder: Path,
    asked: AssociationSettings,
    out_file: Path,
    held_file: Path,
) -> None:
    """From a finished run. If nothing is asked, the tables have only their headers."""
    by_sample = read_table(paradigm_folder / "pathway_by_sample.tsv", ["pathway", "sample"])
    table, _, held = associate_pathways(by_sample, stages, asked)
    write_held_fixed(pd.DataFrame() if held is None else held, held_file)
    write_table(pd.DataFrame(columns=[*INDEX, *COLUMNS]) if table is None else table, out_file)
