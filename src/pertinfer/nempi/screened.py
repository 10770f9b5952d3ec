"""What NEMπ takes from `screen`: which targets have effects, and which of their cells responded."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array

from pertinfer.errors import InputError
from pertinfer.preprocess.matrices import Floats
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import ScreenSettings


class EffectTests(NamedTuple):
    """Per P-gene. The p-value is for having no effect, and is NaN where that cannot be tested."""

    p_values: Floats
    has_effects: NDArray[np.bool_]
    acts: NDArray[np.bool_]  # it has effects, or changes its own transcript


class Screened(NamedTuple):
    """Two tables of a screen's result."""

    targets: pd.DataFrame
    cells: pd.DataFrame

    def judging(self, own: EffectTests, genes: pd.Index) -> EffectTests:
        """The screen's verdicts. P-genes that are none of its targets keep their own."""
        rows = self.targets.reindex(genes.map(str))
        is_target, has_effects = rows["p_value"].notna().to_numpy(), rows["has_effects"].eq(True)
        return EffectTests(
            p_values=np.where(is_target, rows["p_value"], own.p_values),
            has_effects=np.where(is_target, has_effects, own.has_effects),
            acts=np.where(is_target, rows["share_responding"] > 0, own.acts),
        )

    def shares(self, genes: pd.Index) -> Floats:
        """Each P-gene's share of responding cells, or 1 if no response shows."""
        shares = self.targets["share_responding"].reindex(genes.map(str)).to_numpy(float)
        return np.where(shares > 0, shares, 1)

    def responses(self, genes: pd.Index, samples: pd.Index) -> coo_array:
        """P-genes by samples: the probability of a response, for the cells of targets that act."""
        from pertinfer.screen.design import parts_of

        acting = self.targets.index[self.targets["share_responding"] > 0]
        cells = self.cells[self.cells["gene"].isin(acting)]
        cells = cells.assign(gene=cells["gene"].map({name: parts_of(name) for name in acting}))
        cells = cells.explode("gene")
        rows = genes.map(str).get_indexer(cells["gene"])
        columns = samples.map(str).get_indexer(cells["sample"].map(str))
        kept = (rows >= 0) & (columns >= 0)
        entries = cells["probability"].to_numpy(float)[kept], (rows[kept], columns[kept])
        return coo_array(entries, (len(genes), len(samples)))


def screened(stages: Stages, seed: int) -> Screened | None:
    """From the workflow's stage `screen`, or computed. None unless these are a screen's counts."""
    if stages.inputs.log_odds or (stages.cohort.assay, stages.cohort.scale) != (
        "single-cell",
        "counts",
    ):
        return None
    from pertinfer.screen.analysis import analyse
    from pertinfer.screen.result import load

    try:
        stored = stages.stored.get("screen")
        result = load(Path(stored)) if stored else analyse(stages, ScreenSettings(seed=seed))
    except InputError as error:
        logging.getLogger(__name__).warning("No cell is tested for a response. %s", error)
        return None
    return Screened(result.targets, result.cells)
