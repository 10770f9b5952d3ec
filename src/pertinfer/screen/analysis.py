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
from pertinfer.nempi.effects.responses import Responses, find_teachers, pool_teachers
from pertinfer.preprocess.stages import Stages
from pertinfer.results.observed import cut_to_genes
from pertinfer.results.record import Run
from pertinfer.screen import verdicts
from pertinfer.screen.doubles import measure_doubles
from pertinfer.screen.passes import cell_rows, measure, score
from pertinfer.screen.plan import Plan, make_plan
from pertinfer.screen.regulators import target_activities
from pertinfer.screen.result import Result
from pertinfer.screen.testing import Q_LEVEL, Baseline, Tests
from pertinfer.settings import ScreenSettings

logger = logging.getLogger(__name__)

MOST_FALSE = 0.08  # of the control guides' p-values below 0.05, before that is warned of
MOST_CHANGED = 0.2  # of the genes, before an estimated depth is warned of


def analyse(stages: Stages, settings: ScreenSettings) -> Result:
    stages = stages.assuming("single-cell")
    plan = make_plan(stages, settings)
    measured = measure(plan, plan.pieces, stages.threads)
    teachers = pool_teachers(find_teachers(one.patterns) for one in measured)
    scored = score(plan, plan.pieces, measured, teachers, stages.threads)
    parts = [one.tests for one in measured]
    del measured, teachers
    tests = Tests.joined(parts)
    del parts
    return conclude(stages, settings, plan, tests, scored)


def conclude(
    stages: Stages, settings: ScreenSettings, plan: Plan, tests: Tests, scored: Sequence[Responses]
) -> Result:
    """The tables, from the tests of all targets and the responses of each piece."""
    cohort, baseline, genes = stages.cohort, plan.baseline, plan.genes
    names, guides = pd.Index(tests.targets["gene"]), guide_table(cohort)
    responses = Responses(*map(np.concatenate, zip(*scored, strict=True)))
    rows = pd.concat(map(cell_rows, plan.pieces)).assign(
        probability=responses.probability, strength=responses.strength
    )
    rows = rows.sort_values(["cell", "target"], ignore_index=True)
    by_guide = plan.design.members.merge(rows.drop(columns="guide"), on=["cell", "gene"])
    calibration = verdicts.calibration_table(baseline)
    notes = _notes(cohort, baseline, guides, plan.acting, len(genes))
    confounded = verdicts.confounded_targets(plan.design, plan.counts.batches)
    _warn(plan.acting, calibration)
    is_sweeping = (tests.q < Q_LEVEL).mean(axis=1) > MOST_CHANGED
    _warn_of_bias(confounded, names[is_sweeping & plan.is_depth_estimated])
    observed = cut_to_genes(cohort.noting([*plan.notes, *notes]), guides["gene"].unique())
    run = Run.of(plan.inputs, settings, cohort=observed, expressed_genes=len(genes))
    shown, q = responses.share > 0, pd.DataFrame(tests.q, names, copy=False)
    with threadpool_limits(1):
        return Result(
            targets=verdicts.target_table(tests, responses, genes, confounded),
            guides=verdicts.guide_table(tests, by_guide, plan.controls),
            doubles=measure_doubles(plan.counts, baseline, q, plan.ranks, stages.threads),
            activities=_activities(plan, tests, settings.seed),
            effects=_effect_table(tests, names, genes),
            cells=rows.assign(sample=cohort.samples.index[rows["cell"]])[
                ["sample", "gene", "guide", "probability", "strength"]
            ],
            calibration=calibration,
            control_strengths=pd.DataFrame(responses.unperturbed[shown], names[shown]).rename(
                columns=str
            ),
            contrast=plan.design.contrast,
            run=replace(run, confounders=plan.confounders),
        )


def _activities(plan: Plan, tests: Tests, seed: int) -> pd.DataFrame:
    plain = plan.background.sample if plan.priors else plan.background.sample[:0]
    noise = plan.baseline.model.residuals(plan.counts, plain)
    noise /= np.sqrt(plan.baseline.shape.variance, dtype=np.float32)
    z = pd.DataFrame(tests.effects.z.T, plan.genes, pd.Index(tests.targets["gene"]), copy=False)
    return target_activities(z, noise, plan.priors, seed)


def _effect_table(tests: Tests, names: pd.Index, genes: pd.Index) -> pd.DataFrame:
    targets, e_genes = np.divmod(np.arange(tests.q.size, dtype=np.int32), len(genes))
    columns = {
        "gene": pd.Categorical.from_codes(targets, names),
        "e_gene": pd.Categorical.from_codes(e_genes, genes),
        "log2_fold_change": tests.effects.log2_fold_change.ravel(),
        "standard_error": tests.effects.standard_error.ravel(),
        "p_value": tests.effects.p_value.ravel(),
        "q_value": tests.q.ravel(),
    }
    return pd.DataFrame(columns, copy=False)


def _notes(
    cohort: Cohort, baseline: Baseline, guides: pd.DataFrame, acting: list[str], genes: int
) -> list[Note]:
    design = baseline.design
    targeted = guides["sample"][guides["gene"] != CONTROL].nunique()
    rare = sorted(
        set(guides["gene"])
        - {CONTROL, *design.members["gene"]}
        - {part for name in design.members["gene"].unique() for part in name.split("+")}
    )
    contrast = (
        "control cells" if design.contrast == "controls" else "cells, less those with the target"
    )
    notes = [
        Note("screen", "compared", int(design.reference.sum()), f"{contrast}, as the contrast"),
        Note(
            "screen",
            "kept",
            genes,
            f"of {len(cohort.genes):,} genes, which are counted often enough",
        ),
        Note(
            "screen",
            "dropped",
            targeted - design.members["cell"].nunique(),
            "cells of rare targets or combinations",
            "samples",
        ),
        Note("screen", "dropped", len(rare), f"targets with too few cells: {examples(rare)}"),
        Note("screen", "dropped", len(acting), f"control guides with effects: {examples(acting)}"),
    ]
    return [note for note in notes if note.number]


def _warn_of_bias(confounded: list[str], sweeping: pd.Index) -> None:
    if confounded:
        logger.warning(
            "The batches of %s have too few other cells to compare with, so their effects are "
            "underestimated or lost. If the batches, samples, donors or lanes are alike, merge "
            "them.",
            examples(confounded),
        )
    if len(sweeping):
        logger.warning(
            "Many of the genes change with %s, and the cells' depths are estimated from the same "
            "genes, so unchanged ones may seem to move the other way. For a panel of genes, give "
            "each cell's `depth` in the whole transcriptome.",
            examples(sweeping),
        )


def _warn(acting: list[str], calibration: pd.DataFrame) -> None:
    if acting:
        logger.warning(
            "The control guides %s have effects, and are left out of the controls.",
            examples(acting, 10),
        )
    share = calibration["share_below"][np.isclose(calibration["level"], 0.05)]
    if share.empty:
        logger.warning("There are too few control cells to check the p-values on.")
    elif share.iloc[0] > MOST_FALSE:
        logger.warning(
            "%.0f%% of the control guides' p-values are below 0.05. Something differs between "
            "guides that is not held fixed: name it with --batch-column or --adjust-for.",
            100 * share.iloc[0],
        )
