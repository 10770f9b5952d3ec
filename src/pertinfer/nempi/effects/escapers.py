"""Responding cells in values that are no counts, which `screen` cannot test but can score."""

import numpy as np
import pandas as pd

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.cohort import LEAST_CONTROLS, SMALLEST_GROUP
from pertinfer.nempi.effects.study import Study
from pertinfer.nempi.screened import EffectTests, Screened
from pertinfer.preprocess.matrices import Floats
from pertinfer.stats.folds import random_ranks


def responses_in_values(
    study: Study, tests: EffectTests, log_depths: Floats, seed: int
) -> Screened | None:
    """None without enough controls. The P-genes' own `tests` say which of them act."""
    from pertinfer.screen.responses import Expected, fit_background, score_cells

    problem, sources = study.problem, study.confounders.sources
    targets, cells = problem.memberships[study.contrasted].T.tocsr().nonzero()
    cells, controls = study.contrasted[cells], np.flatnonzero(problem.is_control)
    if len(controls) < LEAST_CONTROLS or not len(cells):
        return None

    def read(chosen: np.ndarray) -> Floats:
        return BlockedMatrix(study.scores, axis=1).read(chosen).T

    # Cells whose guide is unknown or rare count as having one and the same.
    guides = np.where(np.bincount(sources)[sources] >= SMALLEST_GROUP, sources, -1)
    rows = pd.DataFrame({"cell": cells, "target": targets, "guide": guides[cells]})
    ranks, names = random_ranks(problem.samples, seed), problem.p_genes.map(str)
    background = fit_background(read, cells, controls, log_depths, ranks)
    found = score_cells(read, rows, Expected(tests.acts, np.zeros(len(names))), background)
    scored = {"sample": problem.samples[cells], "gene": names[targets]}
    return Screened(
        pd.DataFrame({"share_responding": found.shares[:, 0]}, names[np.unique(targets)]),
        pd.DataFrame(scored).assign(probability=found.probability),
    )
