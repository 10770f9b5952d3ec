"""From a screen to its results: what the command, Python and the workflow all run."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pertinfer.data.cohort import CONTROL, Cohort
from pertinfer.data.guides import guide_table
from pertinfer.data.notes import Note
from pertinfer.errors import examples
from pertinfer.preprocess.stages import Stages
from pertinfer.results.observed import cut_to_genes
from pertinfer.results.record import Run
from pertinfer.screen import verdicts
from pertinfer.screen.calibration import calibration_table, fails_check, share_below_level
from pertinfer.screen.design import parts_of
from pertinfer.screen.doubles import measure_doubles
from pertinfer.screen.findings import Findings
from pertinfer.screen.passes import cell_rows, measure, pool, score
from pertinfer.screen.plan import Plan, make_plan
from pertinfer.screen.regulators import target_activities
from pertinfer.screen.responses import Responses
from pertinfer.screen.result import Result
from pertinfer.settings import ScreenSettings

logger = logging.getLogger(__name__)

MOST_CHANGED = 0.2  # of a panel's genes, before its estimated depths are warned of


def analyse(stages: Stages, settings: ScreenSettings) -> Result:
    stages = stages.assuming("single-cell")
    plan = make_plan(stages, settings)
    findings, expected = pool(plan, measure(plan, plan.pieces, stages.threads))
    scored = score(plan, plan.pieces, expected, stages.threads)
    del expected
    return conclude(stages, settings, plan, findings, scored)


def conclude(
    stages: Stages,
    settings: ScreenSettings,
    plan: Plan,
    findings: Findings,
    scored: Sequence[Responses],
) -> Result:
    """The tables, from the findings on all targets and the responses of each piece."""
    cohort, guides, effects = stages.cohort, guide_table(stages.cohort), findings.tests.effects
    responses, rows = _responses(plan, findings, scored)
    by_guide = plan.design.members[: None if scored else 0].merge(rows.drop(columns="guide"))
    notes = [*plan.notes, *_notes(cohort, plan, guides)]
    observed = cut_to_genes(cohort.noting(notes), guides["gene"].unique())
    shown = responses.shares[:, 0] > 0
    run = Run.of(plan.inputs, settings, cohort=observed, expressed_genes=len(plan.genes))
    strengths = pd.DataFrame(responses.unperturbed[shown], findings.targets.index[shown])
    with threadpool_limits(1):
        calibration = calibration_table(plan, findings)
        _warn(plan, findings, calibration)
        absent = {name: part.absent() for name, part in Result.parts().items()}
        tables = {
            "targets": verdicts.target_table(plan, findings, responses),
            "guides": verdicts.guide_table(findings.tests, by_guide, plan.controls),
            "doubles": measure_doubles(plan, findings, stages.threads),
            "activities": target_activities(plan, findings, settings.seed),
            "effects": plan.scope.long_table(
                findings.tests.targets[["gene"]],
                log2_fold_change=effects.log2_fold_change,
                standard_error=effects.standard_error,
                p_value=effects.sided(plan.scope.side),
                q_value=findings.q_values,
                shrunk_log2_fold_change=findings.shrunk,
                false_sign_rate=findings.false_sign_rate,
            ),
            "cells": rows.assign(sample=cohort.samples.index[rows["cell"]])[
                ["sample", "gene", "guide", "probability", "strength"]
            ],
            "calibration": calibration,
            "control_strengths": strengths.rename(columns=str),
        }
    return Result(
        **absent | tables | plan.tables | findings.tables,
        contrast=plan.design.contrast,
        side=plan.scope.side,
        run=replace(run, confounders=plan.confounders),
    )


def _responses(
    plan: Plan, findings: Findings, scored: Sequence[Responses]
) -> tuple[Responses, pd.DataFrame]:
    """Join the pieces' responses, and give them a row per cell and target. Pairs have none."""
    size = len(findings.targets)
    none = Responses(np.zeros(0), np.zeros(0), np.full((size, 3), np.nan), np.zeros((size, 0)))
    responses = Responses(*map(np.concatenate, zip(*scored, strict=True))) if scored else none
    rows = pd.concat(map(cell_rows, plan.pieces)) if scored else plan.pieces[0][:0]
    rows = rows.assign(probability=responses.probability, strength=responses.strength)
    return responses, rows.sort_values(["cell", "target"], ignore_index=True)


def _notes(cohort: Cohort, plan: Plan, guides: pd.DataFrame) -> list[Note]:
    design, droplets = plan.baseline.design, plan.droplets[plan.droplets["is_left_out"]]
    tested = {part for name in design.members["gene"].unique() for part in (name, *parts_of(name))}
    lost = sorted(set(guides["gene"]) - {CONTROL} - tested)
    doubled, is_broken = (
        int(droplets["cells"].sum()),
        plan.tables["quality"]["is_broken"].to_numpy(),
    )
    is_targeted = cohort.samples.index.isin(guides["sample"][guides["gene"] != CONTROL])
    few = int((is_targeted & ~is_broken).sum()) - design.members["cell"].nunique() - doubled
    why = "without a pair to test" if plan.scope.is_paired else "with too few cells"
    contrast = (
        "control cells" if design.contrast == "controls" else "cells, less those with the target"
    )
    details = {
        "often": f"of {len(cohort.genes):,} genes, which are counted often enough",
        "doubled": "cells of combinations that are as deep as droplets with two cells",
        "broken": "broken cells, with very few counts or genes, or many mitochondrial counts",
        "acting": f"control guides with effects: {examples(plan.acting)}",
    }
    notes = [
        Note("screen", "compared", int(design.reference.sum()), f"{contrast}, as the contrast"),
        Note("screen", "kept", len(plan.genes), details["often"]),
        Note("screen", "dropped", doubled, details["doubled"], "samples"),
        Note("screen", "dropped", int(is_broken.sum()), details["broken"], "samples"),
        Note("screen", "dropped", few, f"cells of targets or combinations {why}", "samples"),
        Note("screen", "dropped", len(lost), f"targets {why}: {examples(lost)}"),
        Note("screen", "dropped", len(plan.acting), details["acting"]),
    ]
    return [note for note in notes if note.number]


def _warn(plan: Plan, findings: Findings, calibration: pd.DataFrame) -> None:
    if plan.priors and plan.scope.is_paired:
        logger.warning("Only the pairs are tested, so no activities of regulators are computed.")
    if plan.acting:
        logger.warning(
            "The control guides %s have effects, and are left out of the controls.",
            examples(plan.acting, 10),
        )
    if (share := share_below_level(calibration)) is None:
        logger.warning("The controls give too few tests to check the p-values on.")
    elif fails_check(calibration):
        logger.warning(
            "%.0f%% of the control guides' p-values are below 0.05. Something differs between "
            "guides that is not held fixed: name it with --batch-column or --adjust-for.",
            100 * share,
        )
    if plan.confounded:
        logger.warning(
            "The cells of %s lie in batches, conditions or states with too few other cells to "
            "compare with, so their effects are underestimated or lost. Merge those that are "
            "alike, or do not hold them fixed.",
            examples(plan.confounded),
        )
    is_sweeping = findings.targets["changed_genes"] > MOST_CHANGED * len(plan.genes)
    if plan.baseline.is_panel and not plan.scope.is_paired and is_sweeping.any():
        logger.warning(
            "Many of the genes change with %s, and the cells' depths are estimated from the same "
            "genes, so unchanged ones may seem to move the other way. For a panel of genes, give "
            "each cell's `depth` in the whole transcriptome.",
            examples(findings.targets.index[is_sweeping]),
        )
