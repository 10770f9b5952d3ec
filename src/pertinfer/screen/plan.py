"""What all of a screen's targets share: the counts, the unperturbed cells, the pieces of work."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from threadpoolctl import threadpool_limits

from pertinfer.activity.model import read_priors
from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.cohort import Cohort
from pertinfer.data.disk_rows import CellMatrix
from pertinfer.data.guides import guide_table
from pertinfer.data.inputs import Inputs
from pertinfer.data.notes import Note
from pertinfer.errors import InputError, examples
from pertinfer.io.tables.meanings import groups_of, variable_of
from pertinfer.preprocess.cell_groups import cell_groups, crossed
from pertinfer.preprocess.cells import depth_from_values
from pertinfer.preprocess.confounders import encoded, for_results, named_column
from pertinfer.preprocess.depth import CellDepth, cell_totals, fit_cell_depth
from pertinfer.preprocess.matrices import Floats
from pertinfer.preprocess.overlooked import warn_of_overlooked
from pertinfer.preprocess.stages import Stages
from pertinfer.screen.baseline import Baseline, acting_controls, fit_baseline
from pertinfer.screen.design import Design, make_design, parts_of
from pertinfer.screen.droplets import droplet_shares
from pertinfer.screen.effects import Effects
from pertinfer.screen.expectation import Counts, indicator
from pertinfer.screen.responses import Background, Reader, fit_background
from pertinfer.screen.testing import changed_genes
from pertinfer.settings import ScreenSettings
from pertinfer.stats.folds import random_ranks

logger = logging.getLogger(__name__)

LEAST_MEAN, LEAST_TOTAL = 0.005, 10  # counts of a gene that is tested: per cell, and in all
SIGNATURE_GENES = 2000
PANEL_GENES = 2000  # with no more, a cell's total moves with the effects and is no depth
MOST_TESTS = 400_000_000  # targets times tested genes
CELLS_PER_PIECE = 8192
MOST_DROPLETS = 0.5  # a combination is left out if more of its cells are two cells in one droplet


class Plan(NamedTuple):
    inputs: Inputs
    counts: Counts
    genes: pd.Index  # those that are tested
    mean_counts: Floats  # of those genes, in all cells
    ranks: NDArray[np.intp]  # the cells in a random order
    design: Design  # as given; the baseline's lacks the control guides that act
    baseline: Baseline
    acting: list[str]
    controls: pd.DataFrame  # the control guides' rows of the table of guides
    control_effects: Effects  # of those rows
    droplets: pd.DataFrame  # `droplet_shares`, and whether a combination `is_left_out`
    signature_genes: NDArray[np.intp]  # among `genes`
    background: Background
    # The design's members by runs of targets, with each `target`'s number.
    pieces: list[pd.DataFrame]
    priors: dict[str, pd.DataFrame]
    confounders: pd.DataFrame | None  # by cell, whatever is held fixed
    notes: list[Note]  # on the priors

    def reader(self) -> Reader:
        return _reader(self.counts, self.baseline, self.signature_genes)

    def precision(self, cells: Floats) -> Floats:
        """Groups of these sizes by genes: that of a log fold change, if there is none.

        It rests on all cells' counts, so that it says nothing of any one test's outcome.
        """
        of_cell = self.mean_counts / (1 + self.baseline.model.dispersions * self.mean_counts)
        sizes = 1 / (1 / cells + 1 / self.baseline.total.cells)
        return np.outer(sizes.astype(np.float32), of_cell.astype(np.float32))

    def over(self, matrix: CellMatrix | None) -> "Plan":
        """With these counts. Without any, it can be handed to another process."""
        return self._replace(counts=self.counts._replace(matrix=matrix))


def make_plan(stages: Stages, settings: ScreenSettings) -> Plan:
    stages = stages.assuming("single-cell")
    priors, notes = read_priors(stages, settings.regulons, settings.footprints)
    cohort, threads = stages.cohort, stages.threads
    if cohort.scale != "counts":
        raise InputError(
            f"{cohort.name!r} holds no counts, which the tests of a screen need. Give the raw "
            "counts, if need be by naming their layer (--layer)."
        )
    cells, guides = cohort.samples.index, guide_table(cohort)
    ranks = random_ranks(cells, settings.seed)
    design = make_design(guides, cells, settings.contrast, np.random.default_rng(settings.seed))
    tested, means = _tested_genes(cohort, guides["gene"].unique())
    estimated, genes = _estimated_depth(cohort), cohort.genes[tested]
    batches, further = _held_fixed(cohort, stages.inputs.adjust_for)
    counts = _counts(cohort, tested, estimated, batches, further)
    design, droplets = _without_droplets(design, counts)
    names = design.members["gene"].unique()
    if len(names) * len(tested) > MOST_TESTS:
        raise InputError(
            f"{len(names):,} targets and {len(tested):,} genes make more than {MOST_TESTS:,} "
            "tests, which is the limit. Analyse some targets at a time, with the controls."
        )
    held = pd.DataFrame(dict(batches.items()) | further, cells)
    is_panel = estimated is not None and len(cohort.genes) <= PANEL_GENES
    with threadpool_limits(1):  # BLAS's own threads could change the last bits
        baseline = fit_baseline(counts, design, ranks, is_panel, threads)
        controls, effects = baseline.controls.table, baseline.test_controls()
        is_acting = controls["group"].isin(acting := acting_controls(baseline)).to_numpy()
        if acting:
            kept = design.without_controls(acting)
            baseline = fit_baseline(counts, kept, ranks, is_panel, threads)
            for whole, again in zip(effects, baseline.test_controls(), strict=True):
                whole[~is_acting] = again
        chosen = _signature_genes(baseline, genes, names)
        background = fit_background(
            _reader(counts, baseline, chosen),
            design.members["cell"].to_numpy(),
            np.flatnonzero(baseline.design.reference),
            counts.covariates[:, 1],
            ranks,
        )
        _warn_of_columns(cohort, held, counts, _reader(counts, baseline, chosen))
    flags = np.where(is_acting, "has effects of its own, and is left out of the controls", "")
    controls = controls[["group", "cells"]].rename(columns={"group": "guide"})
    return Plan(
        inputs=stages.inputs,
        counts=counts,
        genes=genes,
        mean_counts=means,
        ranks=ranks,
        design=design,
        baseline=baseline,
        acting=acting,
        controls=controls.assign(changed_genes=changed_genes(effects), flag=flags),
        control_effects=effects,
        droplets=droplets,
        signature_genes=chosen,
        background=background,
        pieces=_pieces(design.members),
        priors=priors,
        confounders=for_results(held),
        notes=notes,
    )


def _without_droplets(design: Design, counts: Counts) -> tuple[Design, pd.DataFrame]:
    table = droplet_shares(design, counts.covariates[:, 1], counts.batches)
    table["is_left_out"] = table["share"] > MOST_DROPLETS
    left_out = table.index[table["is_left_out"]]
    return design.with_targets(~design.members["gene"].isin(left_out)), table


def _tested_genes(cohort: Cohort, targets: Sequence[str]) -> tuple[NDArray[np.intp], Floats]:
    """The genes that are counted often enough, and their mean counts."""
    totals = np.zeros(len(cohort.genes))
    for _, part in BlockedMatrix(cohort.expression).blocks(step="Counting the genes"):
        totals += np.ones(part.shape[0], part.dtype) @ part
    least = np.where(cohort.genes.isin(targets), 0, LEAST_MEAN * len(cohort.samples))
    if not len(genes := np.flatnonzero(totals >= np.maximum(least, LEAST_TOTAL))):
        raise InputError(
            f"No gene of {cohort.name!r} is counted often enough, in every cell, to be tested."
        )
    if (is_missing := np.isnan(totals)).any():
        logger.warning(
            "Genes with missing counts are not tested: %s.", examples(cohort.genes[is_missing])
        )
    return genes, totals[genes] / len(cohort.samples)


def _held_fixed(
    cohort: Cohort, adjust_for: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """The columns whose combinations are the batches, and those that the user adds."""
    samples = cohort.samples
    groups = {"batch": groups_of(samples["batch"])} if "batch" in samples else {}
    batches = pd.DataFrame(groups | cell_groups(samples, cohort.labels), samples.index)
    further = {name: variable_of(named_column(samples, name)) for name in adjust_for}
    return batches.loc[:, batches.nunique(dropna=False) > 1], further


def _counts(
    cohort: Cohort,
    genes: NDArray[np.intp],
    estimated: CellDepth | None,
    batches: pd.DataFrame,
    further: dict[str, pd.Series],
) -> Counts:
    depths = estimated.of(cohort) if estimated else cohort.samples["depth"].to_numpy(float)
    columns = (encoded(*item) for item in further.items())
    covariates = np.column_stack([np.ones(len(depths)), np.log(depths), *columns])
    covariates[:, 1:] -= covariates[:, 1:].mean(axis=0)
    return Counts(cohort.expression, genes, covariates.astype(np.float32), crossed(batches))


def _warn_of_columns(cohort: Cohort, held: pd.DataFrame, counts: Counts, reader: Reader) -> None:
    cells = np.arange(len(held))
    batches = indicator(counts.batches, cells, (counts.batches.max() + 1, len(cells)))
    warn_of_overlooked(
        cohort.samples.drop(columns=held.columns, errors="ignore"),
        cohort.labels,
        cohort.labels["gene"].unique(),
        hstack([batches.T, csr_array(counts.covariates)], dtype=float),
        lambda chosen: np.vstack([reader(part) for part in counts.cut(chosen)]).T,
        "single-cell",
    )


def _estimated_depth(cohort: Cohort) -> CellDepth | None:
    """None if the cohort's own depths will do."""
    if "depth" in cohort.samples and (cohort.samples["depth"] > 0).all():
        return depth_from_values(cohort) if len(cohort.genes) <= PANEL_GENES else None
    return fit_cell_depth(cohort, cell_totals(cohort))


def _signature_genes(baseline: Baseline, genes: pd.Index, names: Sequence[str]) -> NDArray[np.intp]:
    """The targets' transcripts, and the genes that single cells measure best."""
    is_chosen = genes.isin([part for name in names for part in parts_of(name)])
    information = baseline.total.expected * np.sqrt(baseline.model.dispersions + 0.05)
    is_chosen[np.argsort(-information, kind="stable")[:SIGNATURE_GENES]] = True
    return np.flatnonzero(is_chosen)


def _reader(counts: Counts, baseline: Baseline, genes: NDArray[np.intp]) -> Reader:
    chosen = counts._replace(genes=counts.genes[genes])
    return partial(baseline.model.take(genes).steady_residuals, chosen)


def _pieces(members: pd.DataFrame) -> list[pd.DataFrame]:
    """They follow from the data alone, so that no result depends on threads or shards.

    Every piece reads its own cells, so pieces are the larger the more guides a cell has.
    """
    targets = pd.factorize(members["gene"], sort=True)[0]
    sizes, guides_per_cell = np.bincount(targets), len(members) / members["cell"].nunique()
    pieces = (np.cumsum(sizes) - sizes) // (CELLS_PER_PIECE * guides_per_cell**2)
    return [rows for _, rows in members.assign(target=targets).groupby(pieces[targets])]
