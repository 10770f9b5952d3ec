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
from pertinfer.screen.calibration import calibration_table
from pertinfer.screen.design import parts_of
from pertinfer.screen.doubles import measure_doubles
from pertinfer.screen.findings import Findings, find
from pertinfer.screen.passes import cell_rows, measure, score
from pertinfer.screen.plan import Plan, make_plan
from pertinfer.screen.regulators import target_activities
from pertinfer.screen.responses import Responses
from pertinfer.screen.result import Result
from pertinfer.screen.testing import Tests
from pertinfer.settings import ScreenSettings

logger = logging.getLogger(__name__)

MOST_FALSE = 0.08  # of the control guides' p-values below 0.05, before that is warned of
MOST_CHANGED = 0.2  # of a panel's genes, before its estimated depths are warned of


def analyse(stages: Stages, settings: ScreenSettings) -> Result:
    stages = stages.assuming("single-cell")
    plan = make_plan(stages, settings)
    findings, expected = find(plan, Tests.joined(measure(plan, plan.pieces, stages.threads)))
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
    cohort, names, guides = stages.cohort, findings.targets.index, guide_table(stages.cohort)
    responses = Responses(*map(np.concatenate, zip(*scored, strict=True)))
    rows = pd.concat(map(cell_rows, plan.pieces)).assign(
        probability=responses.probability, strength=responses.strength
    )
    rows = rows.sort_values(["cell", "target"], ignore_index=True)
    by_guide = plan.design.members.merge(rows.drop(columns="guide"), on=["cell", "gene"])
    confounded = verdicts.confounded_targets(plan.design, plan.counts.batches)
    notes = [*plan.notes, *_notes(cohort, plan, guides)]
    observed = cut_to_genes(cohort.noting(notes), guides["gene"].unique())
    shown = responses.shares[:, 0] > 0
    run = Run.of(plan.inputs, settings, cohort=observed, expressed_genes=len(plan.genes))
    with threadpool_limits(1):
        calibration = calibration_table(plan, findings)
        _warn(plan, findings, calibration, confounded)
        return Result(
            targets=verdicts.target_table(findings, responses, confounded),
            guides=verdicts.guide_table(findings.tests, by_guide, plan.controls),
            doubles=measure_doubles(plan, findings, stages.threads),
            activities=target_activities(plan, findings, settings.seed),
            effects=_effect_table(findings, plan.genes),
            cells=rows.assign(sample=cohort.samples.index[rows["cell"]])[
                ["sample", "gene", "guide", "probability", "strength"]
            ],
            **_programme_tables(plan, findings),
            calibration=calibration,
            control_strengths=pd.DataFrame(responses.unperturbed[shown], names[shown]).rename(
                columns=str
            ),
            contrast=plan.design.contrast,
            run=replace(run, confounders=plan.confounders),
        )


def _effect_table(findings: Findings, genes: pd.Index) -> pd.DataFrame:
    effects = findings.tests.effects
    targets, e_genes = np.divmod(np.arange(effects.z.size, dtype=np.int32), len(genes))
    columns = {
        "gene": pd.Categorical.from_codes(targets, findings.targets.index.rename(None)),
        "e_gene": pd.Categorical.from_codes(e_genes, genes),
        "log2_fold_change": effects.log2_fold_change.ravel(),
        "standard_error": effects.standard_error.ravel(),
        "p_value": effects.p_value.ravel(),
        "q_value": findings.discoveries.q.ravel(),
        "shrunk_log2_fold_change": findings.shrunk.ravel(),
        "false_sign_rate": findings.false_sign_rate.ravel(),
    }
    return pd.DataFrame(columns, copy=False)


def _programme_tables(plan: Plan, findings: Findings) -> dict[str, pd.DataFrame]:
    """A programme's genes change as in the target that moves it most, whose `strength` is 1."""
    loadings, weights, _ = findings.programmes
    is_shared = np.count_nonzero(loadings, axis=0) > 1
    loadings, weights = loadings[:, is_shared], weights[is_shared]
    sizes = loadings / np.sqrt(findings.targets[["cells"]].to_numpy())
    numbers, first = np.arange(len(weights)), np.abs(sizes).argmax(axis=0)
    errors = findings.tests.effects.standard_error[first][:, plan.signature_genes]
    changes = weights * loadings[first, numbers][:, None] * errors

    def rows(values: np.ndarray, key: str, names: pd.Index, column: str) -> pd.DataFrame:
        programmes, places = np.nonzero(values)
        table = {"programme": programmes + 1, key: names[places], column: values[values != 0]}
        return pd.DataFrame(table).iloc[np.lexsort((-np.abs(table[column]), programmes))]

    strengths = (sizes / sizes[first, numbers]).T
    tables = {
        "programme_targets": rows(strengths, "gene", findings.targets.index, "strength"),
        "programme_genes": rows(
            changes.astype(float), "e_gene", plan.genes[plan.signature_genes], "log2_fold_change"
        ),
    }
    return {name: table.reset_index(drop=True) for name, table in tables.items()}


def _notes(cohort: Cohort, plan: Plan, guides: pd.DataFrame) -> list[Note]:
    design, droplets = plan.baseline.design, plan.droplets[plan.droplets["is_left_out"]]
    tested = {part for name in design.members["gene"].unique() for part in (name, *parts_of(name))}
    rare = sorted(set(guides["gene"]) - {CONTROL} - tested)
    doubled = int(droplets["cells"].sum())
    few = guides["sample"][guides["gene"] != CONTROL].nunique() - design.members["cell"].nunique()
    contrast = (
        "control cells" if design.contrast == "controls" else "cells, less those with the target"
    )
    details = {
        "often": f"of {len(cohort.genes):,} genes, which are counted often enough",
        "doubled": "cells of combinations that are as deep as droplets with two cells",
        "acting": f"control guides with effects: {examples(plan.acting)}",
    }
    notes = [
        Note("screen", "compared", int(design.reference.sum()), f"{contrast}, as the contrast"),
        Note("screen", "kept", len(plan.genes), details["often"]),
        Note("screen", "dropped", doubled, details["doubled"], "samples"),
        Note(
            "screen", "dropped", few - doubled, "cells of rare targets or combinations", "samples"
        ),
        Note("screen", "dropped", len(rare), f"targets with too few cells: {examples(rare)}"),
        Note("screen", "dropped", len(plan.acting), details["acting"]),
    ]
    return [note for note in notes if note.number]


def _warn(plan: Plan, findings: Findings, calibration: pd.DataFrame, confounded: list[str]) -> None:
    if plan.acting:
        logger.warning(
            "The control guides %s have effects, and are left out of the controls.",
            examples(plan.acting, 10),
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
    if confounded:
        logger.warning(
            "The batches of %s have too few other cells to compare with, so their effects are "
            "underestimated or lost. If the batches, samples, donors or lanes are alike, merge "
            "them.",
            examples(confounded),
        )
    is_sweeping = findings.targets["changed_genes"] > MOST_CHANGED * len(plan.genes)
    if plan.baseline.is_panel and is_sweeping.any():
        logger.warning(
            "Many of the genes change with %s, and the cells' depths are estimated from the same "
            "genes, so unchanged ones may seem to move the other way. For a panel of genes, give "
            "each cell's `depth` in the whole transcriptome.",
            examples(findings.targets.index[is_sweeping]),
        )
