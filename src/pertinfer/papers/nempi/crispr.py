"""The NEMπ paper's CRISPR study: hide the guides of some cells, and recover them.

The truth is the labels, propagated through a plain NEM fitted to all of them. Only that fit, and
the leakage study, see a hidden label: the log odds know just which cells are controls.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pertinfer import nempi
from pertinfer.data.cohort import Cohort
from pertinfer.errors import InputError
from pertinfer.nempi.inputs import align
from pertinfer.papers.nempi.leaky_log_odds import leaky_log_odds
from pertinfer.papers.nempi.simulation_studies import cell_seed
from pertinfer.progress import with_progress
from pertinfer.settings import Search
from pertinfer.stats.folds import label_matrix
from pertinfer.studies.compare import Truth, score
from pertinfer.studies.methods import Task, run_method
from pertinfer.studies.simulate import hide_labels

# In the column `log_odds`.
LEAK_FREE = "Leak-free log odds"
LEAKY = "Authors' log odds, which use every cell's label"
LEAKY_SHUFFLED = "Authors' log odds, with meaningless labels"
_MOST_SEARCHED_EXHAUSTIVELY = 3  # P-genes


@dataclass(frozen=True)
class Design:
    """One run on one screen."""

    methods: Sequence[str]
    # The share of cells that lose their label.
    unlabelled: float
    run: int
    seed: int
    # The screen's P-genes (None: all targets), and how many of them a run draws (None: all).
    genes: list[str] | None = None
    p_genes: int | None = None
    # The most cells that a run draws per target, or combination of targets.
    cells_per_label: int | None = None


class Screen(NamedTuple):
    """The cells of a run, as P-genes by cells, and the network that counts as true."""

    direct: pd.DataFrame
    phi: pd.DataFrame


def run_screen(cohort: Cohort, log_odds: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Draw a run's cells, hide some labels and score their recovery, with a row per method."""
    screen = draw_screen(cohort, log_odds, design)
    return _recover(cohort, screen, log_odds, design).assign(log_odds=LEAK_FREE)


def run_leaky_screen(
    cohort: Cohort, log_odds: pd.DataFrame, normalised: pd.DataFrame, design: Design
) -> pd.DataFrame:
    """The cells, splits and truth of `run_screen`, on the authors' log odds.

    It is run again with the expression shuffled out at random, where only leakage can beat chance.
    """
    screen = draw_screen(cohort, log_odds, design)
    cells, controls = screen.direct.columns, cohort.samples.index[cohort.is_control]
    shuffled = cells[_generator(design, shuffle=1).permutation(len(cells))]
    tables = []
    for name, columns in ((LEAKY, cells), (LEAKY_SHUFFLED, shuffled)):
        values = normalised[columns.append(controls)].set_axis(cells.append(controls), axis=1)
        scores = _recover(cohort, screen, leaky_log_odds(values, cohort), design)
        tables.append(scores.assign(log_odds=name))
    return pd.concat(tables, ignore_index=True)


def draw_screen(cohort: Cohort, log_odds: pd.DataFrame, design: Design) -> Screen:
    """Keep the cells whose targets are all among the run's P-genes."""
    rng = _generator(design)
    genes = align(log_odds, cohort.labels, design.genes, None).p_genes.tolist()
    if design.p_genes is not None:
        if design.p_genes > len(genes):
            raise InputError(
                f"Config, nempi_paper.crispr.screens: {cohort.name!r} has {len(genes)} P-genes, "
                f"too few to draw {design.p_genes}. Lower `p_genes`."
            )
        genes = [genes[at] for at in np.sort(rng.choice(len(genes), design.p_genes, replace=False))]
    others = cohort.labels["sample"][~cohort.labels["gene"].isin(genes)]
    direct = label_matrix(cohort.labels, genes, log_odds.columns.difference(others))
    if design.cells_per_label is not None:
        shuffled = direct.T.sample(frac=1, random_state=rng)
        direct = shuffled.groupby(genes).head(design.cells_per_label).sort_index().T
    direct = direct[direct.any(axis=1)]
    if len(direct) < 2:
        raise InputError(
            f"In {cohort.name!r}, fewer than two P-genes have cells without other targets. "
            "List more genes, or draw more."
        )
    nem = nempi.fit_nem(log_odds[direct.columns], direct, search=_search(direct))
    return Screen(direct, nem.phi)


def _recover(
    cohort: Cohort, screen: Screen, log_odds: pd.DataFrame, design: Design
) -> pd.DataFrame:
    direct, phi = screen
    log_odds, size = log_odds[direct.columns], len(direct)
    perturbed = nempi.propagate(phi, direct).clip(upper=1)
    options = {"nempi_paper": {"search": _search(direct)}}
    rng = _generator(design, unlabelled=design.unlabelled)
    visible = hide_labels(direct.to_numpy(dtype=bool), design.unlabelled, rng).any(axis=0)
    labels = cohort.labels[cohort.labels["sample"].isin(direct.columns[visible])]
    task = Task(log_odds, log_odds, labels, direct.index.tolist())
    truth = Truth(perturbed, direct.columns[~visible], phi)
    seed, rows = int(rng.integers(2**31)), []
    for method in with_progress(design.methods, len(design.methods), f"Methods on {cohort.name}"):
        prediction = run_method(method, task, seed, **options.get(method, {}))
        if method == "random":  # in this study the paper guesses scores, not labels
            guesses = np.where(visible, direct, rng.random(direct.shape))
            prediction = prediction._replace(as_in_paper=direct * 0 + guesses)
        rows.append({"method": method, "unlabelled": design.unlabelled} | score(prediction, truth))
    return pd.DataFrame(rows).assign(
        run=design.run,
        dataset=cohort.name,
        simulated=cohort.simulated,
        p_genes=size,
        e_genes=len(log_odds),
        cells=direct.shape[1],
        density=(phi.to_numpy().sum() - size) / (size * (size - 1)),
        chance=perturbed.mean(axis=None),
    )


def _search(direct: pd.DataFrame) -> Search:
    return "exhaustive" if len(direct) <= _MOST_SEARCHED_EXHAUSTIVELY else "greedy"


def _generator(design: Design, **purpose: float) -> np.random.Generator:
    """Random numbers that do not depend on the methods, other shares or the number of runs."""
    return np.random.default_rng(cell_seed(purpose, design.run, design.seed))
