"""Which genes lie behind one call of NEMπ: each is left out in turn.

The contribution of an E-gene is the log odds of the call less its log odds without that gene's
value. This needs nothing of an estimator but its predictions, and no label of the sample.
"""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.nempi.effects.model import finite_logit
from pertinfer.nempi.model import NempiModel
from pertinfer.preprocess.stages import Stages
from pertinfer.results.record import Run

_HOW_TO_READ = ("scale", "assay", "layer", "batch_column", "label_column", "subset")
_FILES_BESIDE = ("gene_map", "symbols", "samples", "features", "barcodes", "sample_sheet")


def stages_again(model: NempiModel, run: Run, data: Any, threads: int) -> Stages:
    """Read `data` as the run read its samples; or without `data`, the run's own file again."""
    settings = run.settings
    if data is None and not run.is_unchanged(data := Path(str(settings[model.reads]))):
        raise InputError(
            f"The results do not keep the samples' {model.reads.replace('_', ' ')}, and "
            f"{data} cannot be read again as it was. Give those data with --data, or in "
            "Python with `data=`."
        )
    kept = {key: settings.get(key) for key in _HOW_TO_READ}
    for key in filter(settings.get, _FILES_BESIDE):
        if run.is_unchanged(path := Path(settings[key])):
            kept[key] = path
        else:
            logging.getLogger(__name__).warning(
                "%s cannot be read again as it was, so the probability may differ.", path
            )
    given: dict[str, Any] = {model.reads: data, **kept}
    return Stages(Inputs(**given), threads)


def leave_out(
    model: NempiModel,
    values: pd.Series,
    covariates: pd.DataFrame | None,
    gene: str,
    e_genes: pd.Index,
) -> pd.DataFrame:
    """A row per E-gene that is tried, the largest contribution first.

    `values` are one sample's, as the estimator reads them, and are named for the sample.
    """
    rows = np.flatnonzero(values.index.isin(e_genes) & values.notna())
    # The first variant is the sample as it was measured.
    variants = np.tile(values.to_numpy(float)[:, None], len(rows) + 1)
    variants[rows, np.arange(len(rows)) + 1] = np.nan
    frame = pd.DataFrame(variants, values.index).rename(columns=str)
    if covariates is not None:
        own = covariates.rename(index=str).loc[[values.name] * frame.shape[1]]
        covariates = own.set_axis(frame.columns)
    chances = model.estimator.predict_both(frame, covariates)[0].loc[gene].to_numpy(float)
    odds = finite_logit(chances) / np.log(2)
    table = {
        "e_gene": values.index[rows],
        "value": values.to_numpy()[rows],
        "probability": chances[0],
        "probability_without": chances[1:],
        "contribution": odds[0] - odds[1:],
    }
    return pd.DataFrame(table).sort_values("contribution", key=abs, ascending=False, kind="stable")
