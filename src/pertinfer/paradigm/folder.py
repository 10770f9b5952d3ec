"""PARADIGM's results as a folder, and back."""

from collections.abc import Mapping
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pertinfer.io.pathways import coverage
from pertinfer.paradigm.activities import Activities, ParadigmModel
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.significance import Significance
from pertinfer.progress import progress_bar
from pertinfer.results.folder import Kind, model_files, tables
from pertinfer.results.observed import OBSERVED
from pertinfer.results.store import load_model, save_model
from pertinfer.results.tables import read_table, write_table

_TABLES = ("ipa", "pathways", "pathway_by_sample", "params", "evidence", "trace", "log_likelihood")
_OF_NULLS = ("p_within", "p_any", "q_values", "entities")
_FILES = (
    *tables(*_TABLES, *_OF_NULLS, "unconverged", "coverage", "associations"),
    *model_files("model", "states"),
    *OBSERVED,
)
PARADIGM, PREDICTION = Kind("paradigm", _FILES), Kind("paradigm prediction", _FILES)


def write_activities(result: Activities, folder: Path, threads: int = 1) -> Mapping[str, Any]:
    """Write the tables and the model; return what the run's record says of the fit."""
    found = {name: getattr(result, name) for name in _TABLES}
    found |= {name: getattr(result.significance, name) for name in _OF_NULLS if result.significance}
    with progress_bar("Writing tables", sum(table.size for table in found.values())) as bar:
        for name, table in found.items():
            write_table(table, folder / f"{name}.tsv", threads)
            bar.update(table.size)
    converged = result.converged.rename_axis(columns="sample").stack()
    write_table(converged.index[~converged].to_frame(index=False), folder / "unconverged.tsv")
    measured = compress(result.states.genes, result.states.has("expression"))
    write_table(coverage(result.model.pathways, list(measured)), folder / "coverage.tsv")
    save_model(result.model, folder / "model")
    save_model(result.states, folder / "states")
    return result.facts()


def read_activities(folder: Path, record: Mapping[str, Any], significance: bool) -> Activities:
    def by_entity(name: str, dtype: type | None = None) -> pd.DataFrame:
        table = read_table(folder / f"{name}.tsv", ["pathway", "entity"])
        return table.astype(dtype) if dtype else table

    ipa = by_entity("ipa", np.float32)
    names = ipa.index.unique("pathway")
    pathways = read_table(folder / "pathways.tsv", ["pathway"], ["title"])
    by_sample = read_table(folder / "pathway_by_sample.tsv", ["pathway", "sample"])
    failed = read_table(folder / "unconverged.tsv", ["pathway", "sample"]).index
    converged = ~by_sample.index.isin(failed).reshape(len(names), -1)
    log_likelihood = pd.DataFrame(np.nan, names, ipa.columns)
    if "log_likelihood.tsv" in record["results"]:
        log_likelihood = read_table(folder / "log_likelihood.tsv", ["pathway"]).astype(float)
    tested = None
    if significance and "unconverged_nulls" in pathways and "p_any.tsv" in record["results"]:
        p_values = by_sample["p_value"].to_numpy(float).reshape(len(names), -1)
        tested = Significance(
            **{name: by_entity(name) for name in _OF_NULLS},
            pathway_p=pd.DataFrame(p_values, names, ipa.columns),
            unconverged=pathways["unconverged_nulls"][names],
        )
    return Activities(
        ipa=ipa,
        pathways=pathways,
        pathway_by_sample=by_sample,
        significance=tested,
        log_likelihood=log_likelihood,
        converged=pd.DataFrame(converged, names, ipa.columns),
        evidence=read_table(folder / "evidence.tsv"),
        trace=read_table(folder / "trace.tsv"),
        em_converged=record["converged"],
        em_constrained=tuple(record["constrained_tables"]),
        model=load_model(folder / "model", ParadigmModel),
        states=load_model(folder / "states", Evidence),
    )
