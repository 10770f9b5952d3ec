"""What all of a screen's targets share: the counts, the unperturbed cells, the pieces of work."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from threadpoolctl import threadpool_limits

from pertinfer.activity.model import read_priors
from pertinfer.data.cohort import Cohort
from pertinfer.data.disk_rows import CellMatrix
from pertinfer.data.guides import guide_table
from pertinfer.data.inputs import Inputs
from pertinfer.data.notes import Note
from pertinfer.errors import InputError
from pertinfer.io.screens.library import read_library
from pertinfer.io.screens.pairs import pairs_nearby, read_pairs
from pertinfer.preprocess.confounders import for_results
from pertinfer.preprocess.matrices import Floats
from pertinfer.preprocess.overlooked import warn_of_overlooked
from pertinfer.preprocess.stages import Stages
from pertinfer.screen.baseline import Baseline, acting_controls, fit_baseline
from pertinfer.screen.cells import Cells, read_cells
from pertinfer.screen.composition import abundance_table, state_table
from pertinfer.screen.conditions import MOST_CONDITIONS, Condition, fit_conditions
from pertinfer.screen.design import LEAST_CELLS, Design, make_design, parts_of
from pertinfer.screen.droplets import droplet_shares
from pertinfer.screen.effects import Effects
from pertinfer.screen.expectation import Counts, indicator, thin_batches
from pertinfer.screen.responses import Background, Reader, fit_background
from pertinfer.screen.scope import Scope, matched_pairs, scope_of_pairs
from pertinfer.screen.testing import changed_genes
from pertinfer.settings import ScreenSettings
from pertinfer.stats.folds import random_ranks

SIGNATURE_GENES = 2000
MOST_TESTS = 400_000_000  # targets times tested genes
CELLS_PER_PIECE = 8192
MOST_ABSORBED = 0.25  # of a target's effects by the levels of its batches, before that is said
MOST_DROPLETS = 0.5  # a combination is left out if more of its cells are two cells in one droplet


class Plan(NamedTuple):
    inputs: Inputs
    counts: Counts
    scope: Scope
    pairs: pd.DataFrame  # those that are listed, with the `verdict` on any that is not tested
    mean_counts: Floats  # of the tested genes, in all cells
    ranks: NDArray[np.intp]  # the cells in a random order
    design: Design  # as given; the baseline's lacks the control guides that act
    baseline: Baseline
    conditions: list[Condition]
    keeps_guides: bool  # whether each guide's effects are a result
    acting: list[str]
    confounded: list[str]  # targets whose batches hide their effects
    controls: pd.DataFrame  # the control guides' rows of the table of guides
    control_effects: Effects  # of those rows
    droplets: pd.DataFrame  # `droplet_shares`, and whether a combination `is_left_out`
    broken: pd.Series  # by target, its cells that are left out
    signature_genes: NDArray[np.intp]  # among `genes`
    background: Background | None  # None with pairs, where no single cell is scored
    # The design's members by runs of targets, with each `target`'s number.
    pieces: list[pd.DataFrame]
    priors: dict[str, pd.DataFrame]
    confounders: pd.DataFrame | None  # by cell, whatever is held fixed
    tables: dict[str, pd.DataFrame]  # those of the result that need no test of a gene
    notes: list[Note]  # on the priors

    @property
    def genes(self) -> pd.Index:
        return self.scope.genes

    def reader(self) -> Reader:
        return _reader(self.counts, self.baseline, self.signature_genes)

    def precision(self, cells: Floats, columns: NDArray[np.intp] | None = None) -> Floats:
        """Groups of these sizes by genes: that of a log fold change, if there is none.

        It rests on all cells' counts, so that it says nothing of any one test's outcome.
        """
        of_cell = self.mean_counts / (1 + self.baseline.model.dispersions * self.mean_counts)
        sizes = 1 / (1 / cells + 1 / self.baseline.total.cells)
        of_cell = of_cell if columns is None else of_cell[columns]
        return sizes.astype(np.float32)[:, None] * of_cell.astype(np.float32)

    def over(self, matrix: CellMatrix | None) -> "Plan":
        """With these counts. Without any, it can be handed to another process."""
        return self._replace(counts=self.counts._replace(matrix=matrix))


def make_plan(stages: Stages, settings: ScreenSettings) -> Plan:
    stages = stages.assuming("single-cell")
    listed = _listed_pairs(stages, settings)
    priors, notes = read_priors(stages, settings.regulons, settings.footprints)
    cohort, threads = stages.cohort, stages.threads
    if cohort.scale != "counts":
        raise InputError(
            f"{cohort.name!r} holds no counts, which the tests of a screen need. Give the raw "
            "counts, if need be by naming their layer (--layer)."
        )
    samples, guides = cohort.samples.index, guide_table(cohort)
    ranks = random_ranks(samples, settings.seed)
    whole = make_design(guides, samples, settings.contrast, np.random.default_rng(settings.seed))
    cells = read_cells(cohort, guides, stages.inputs.adjust_for, settings)
    counts, is_broken = cells.counts, cells.quality["is_broken"].to_numpy()
    design, droplets = _without_droplets(whole.without_cells(is_broken), counts)
    scope, pairs = Scope(cohort.genes[counts.genes]), pd.DataFrame()
    if listed is not None:
        pairs = matched_pairs(listed, guides, design, cohort.genes, scope.genes)
        scope = scope_of_pairs(
            pairs[pairs["verdict"] == ""], scope.genes, settings.side, cells.is_panel
        )
        design = design.with_targets(
            design.members["gene"].isin(pairs["gene"][pairs["verdict"] == ""])
        )
    names = design.members["gene"].unique()
    _check_size(design, scope, cells, settings.per_guide)
    tables = {"quality": cells.quality.rename_axis("sample").reset_index()}
    if cells.states is not None:
        tables["states"] = state_table(cells.states, design, cells.batches_across_states)
    if settings.library:
        library = read_library(settings.library, guides, set(cohort.genes), stages.reading.namer)
        tables["abundance"] = abundance_table(library)
    with threadpool_limits(1):  # BLAS's own threads could change the last bits
        baseline = fit_baseline(counts, design, ranks, cells.is_panel, threads)
        controls, effects = baseline.controls.table, baseline.test_controls()
        is_acting = controls["group"].isin(acting := acting_controls(baseline)).to_numpy()
        if acting:
            kept = design.without_controls(acting)
            baseline = fit_baseline(counts, kept, ranks, cells.is_panel, threads)
            for first, again in zip(effects, baseline.test_controls(), strict=True):
                first[~is_acting] = again
        conditions = fit_conditions(cells.conditions, counts, baseline, threads)
        chosen, background = _signature_genes(baseline, scope.genes, names), None
        reader = _reader(counts, baseline, chosen)
        if not scope.is_paired:
            reference, log_depths = (
                np.flatnonzero(baseline.design.reference),
                counts.covariates[:, 1],
            )
            targeted = design.members["cell"].to_numpy()
            background = fit_background(reader, targeted, reference, log_depths, ranks)
        _warn_of_columns(cohort, cells.held, counts, reader)
    flags = np.where(is_acting, "has effects of its own, and is left out of the controls", "")
    controls = controls[["group", "cells"]].rename(columns={"group": "guide"})
    broken = whole.members[is_broken[whole.members["cell"]]].groupby("gene")["cell"].nunique()
    return Plan(
        inputs=stages.inputs,
        counts=counts,
        scope=scope,
        pairs=pairs,
        mean_counts=cells.mean_counts,
        ranks=ranks,
        design=design,
        baseline=baseline,
        conditions=conditions,
        keeps_guides=settings.per_guide,
        acting=acting,
        confounded=_confounded_targets(design, counts.batches),
        controls=controls.assign(changed_genes=changed_genes(effects.p_value), flag=flags),
        control_effects=effects,
        droplets=droplets,
        broken=broken,
        signature_genes=chosen,
        background=background,
        pieces=_pieces(design.members),
        priors=priors,
        confounders=for_results(cells.held),
        tables=tables,
        notes=notes,
    )


def _listed_pairs(stages: Stages, settings: ScreenSettings) -> pd.DataFrame | None:
    namer = stages.reading.namer
    if ids := stages.cohort.gene_ids:
        namer = replace(namer, ids=ids | (namer.ids or {}))
    if settings.positions:
        return pairs_nearby(settings.positions, stages.inputs.gene_map, settings.distance, namer)
    return read_pairs(settings.pairs, namer) if settings.pairs else None


def _check_size(design: Design, scope: Scope, cells: Cells, per_guide: bool) -> None:
    targets = design.members["gene"].nunique()
    conditions = 0 if cells.conditions is None else min(cells.conditions.nunique(), MOST_CONDITIONS)
    groups = targets * (1 + conditions * (conditions + 1) // 2)
    if per_guide:
        sizes = design.members[design.members["guide"] != ""].value_counts(["gene", "guide"])
        if not (guides := int((sizes >= LEAST_CELLS).sum())):
            raise InputError(f"No named guide has {LEAST_CELLS} cells. Give the guides (--guides).")
        groups += guides
    if groups * scope.width > MOST_TESTS:
        raise InputError(
            f"{targets:,} targets and {scope.width:,} genes make {groups * scope.width:,} tests, "
            f"and the limit is {MOST_TESTS:,}. Test listed pairs, or analyse some targets at a "
            "time, with the controls."
        )


def _without_droplets(design: Design, counts: Counts) -> tuple[Design, pd.DataFrame]:
    table = droplet_shares(design, counts.covariates[:, 1], counts.batches)
    table["is_left_out"] = table["share"] > MOST_DROPLETS
    left_out = table.index[table["is_left_out"]]
    return design.with_targets(~design.members["gene"].isin(left_out)), table


def _confounded_targets(design: Design, batches: NDArray[np.intp]) -> list[str]:
    """Those whose cells do much to set their batches' levels, which takes their effects away."""
    rows = design.members.drop_duplicates(["cell", "gene"])
    rows = rows.assign(batch=batches[rows["cell"]])
    of_batch = rows["batch"].to_numpy()
    shares = (
        rows.groupby(["gene", "batch"])["cell"].transform("size") / np.bincount(batches)[of_batch]
    )
    if design.contrast == "controls":
        shares *= thin_batches(batches, design.reference)[of_batch]
    else:
        overall = rows.groupby("gene")["cell"].transform("size") / len(batches)
        shares = (shares - overall) / (1 - overall)
    absorbed = shares.groupby(rows["gene"]).mean()
    return absorbed.index[absorbed > MOST_ABSORBED].tolist()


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
