"""The survival of a gene's mutants, its phenocopies and its other wild types.

A phenocopy is a sequenced tumour without the mutation that looks like a mutant. Each of the first
two groups is compared with the wild types in a Cox model, which holds fixed the cohort's
confounders, and age and stage where they are given. The curves are Kaplan and Meier's.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pertinfer.data.blocks import Floats
from pertinfer.data.genotypes import MUTANT, WILD_TYPE
from pertinfer.data.p_genes import PGene
from pertinfer.drivers.tumours import Tumours
from pertinfer.io.samples.follow_up import follow_up
from pertinfer.io.tables.columns import find_column
from pertinfer.io.tables.meanings import groups_of, variable_of
from pertinfer.preprocess.confounders import encoded
from pertinfer.stats.cox import fit_cox
from pertinfer.stats.false_discovery import benjamini_hochberg
from pertinfer.stats.kaplan_meier import kaplan_meier
from pertinfer.stats.regression import orthonormal_basis, residuals
from pertinfer.stats.scaling import standardised

PHENOCOPY = "phenocopy"
GROUPS = (MUTANT, PHENOCOPY, WILD_TYPE)
COLUMNS = [
    *("gene", "group", "patients", "events", "median_time", "hazard_ratio", "lower_95"),
    *("upper_95", "p_value", "q_value", "reason"),
]
CURVE_COLUMNS = ["gene", "group", "time", "survival", "at_risk"]
LEAST_PATIENTS = 5
SURVIVAL_LEVEL = 0.05  # below this q-value, a group is said to differ
_AGES = (
    *("age", "age_at_diagnosis", "age_at_initial_pathologic_diagnosis", "diagnosis_age"),
    *("age_at_index", "age_years"),
)
_STAGES = (
    *("stage", "tumor_stage", "tumour_stage", "ajcc_pathologic_tumor_stage"),
    *("ajcc_pathologic_stage", "pathologic_stage", "clinical_stage", "figo_stage"),
)
_MAIN_STAGE = re.compile(r"(?i)^(?:stage)?[ _]*(IV|I{1,3}|[0-4])[ABC]?\d?$")


class Survival(NamedTuple):
    table: pd.DataFrame  # a row per gene and group
    curves: pd.DataFrame  # a row per gene, group and time of an event, and for the first and last
    facts: dict[str, object]  # the columns of `time` and `event`, and those `held_fixed`


def survival_of(
    tumours: Tumours, groups: Mapping[PGene, np.ndarray], named: Sequence[str] | None
) -> Survival:
    """`groups` gives, by gene, each tumour's group. `named` are the columns of time and event."""
    times, rows, curves = follow_up(tumours.clinical, named), [], []
    if times is None:
        return Survival(pd.DataFrame(columns=COLUMNS), pd.DataFrame(columns=CURVE_COLUMNS), {})
    time, event = times.to_numpy(float).T
    held = _age_and_stage(tumours.clinical)
    for p_gene, of_tumour in groups.items():
        gene, design = p_gene.name, np.hstack([tumours.design(*p_gene.genes), *held.values()])
        cases = tumours.one_per_patient(np.isin(of_tumour, GROUPS) & ~np.isnan(time))
        for group in GROUPS:
            if not len(own := cases[of_tumour[cases] == group]):
                continue
            curve = kaplan_meier(time[own], event[own])
            curves.append(curve.assign(gene=gene, group=group))
            row = {"gene": gene, "group": group, "patients": len(own)}
            row |= {"events": int(event[own].sum()), "reason": ""}
            row["median_time"] = curve["time"][curve["survival"] <= 0.5].min()
            if group != WILD_TYPE:
                both = cases[np.isin(of_tumour[cases], [group, WILD_TYPE])]
                row |= _hazard(of_tumour[both] == group, time[both], event[both], design[both])
            rows.append(row)
    table = pd.DataFrame(rows, columns=COLUMNS)
    table["q_value"] = benjamini_hochberg(table["p_value"].to_numpy(float))
    facts: dict[str, object] = dict(zip(("time", "event"), times.columns, strict=True))
    facts["held_fixed"] = list(dict.fromkeys([*tumours.held_fixed, *held]))
    steps = pd.concat(curves, ignore_index=True) if curves else pd.DataFrame()
    return Survival(table, steps.reindex(columns=CURVE_COLUMNS), facts)


def _age_and_stage(clinical: pd.DataFrame) -> dict[str, Floats]:
    """Encode age as a slope, and stage as its main groups: IIA and IIB are both II."""
    held = {}
    if (age := find_column(clinical, _AGES)) is not None:
        # Studies hide the oldest ages, as in >89.
        years = variable_of(
            age.map(lambda cell: cell.lstrip("<>= ") if isinstance(cell, str) else cell)
        )
        held[str(age.name)] = (
            np.column_stack([standardised(years.to_numpy(float)), years.isna()])
            if years.dtype.kind == "f"
            else encoded(str(age.name), years)
        )
    stages = (find_column(clinical, (name,)) for name in _STAGES)
    for stage in (groups_of(column) for column in stages if column is not None):
        if stage.nunique() > 1:
            main = stage.astype(object).str.extract(_MAIN_STAGE, expand=False).str.upper()
            held[str(stage.name)] = encoded(str(stage.name), main.where(main.notna(), stage))
            break
    return held


def _hazard(in_group: np.ndarray, time: Floats, event: Floats, design: Floats) -> dict[str, object]:
    if min(in_group.sum(), (~in_group).sum()) < LEAST_PATIENTS:
        return {"reason": "too few patients"}
    basis = orthonormal_basis(design)
    if event.sum() < LEAST_PATIENTS + basis.shape[1]:
        return {"reason": "too few events"}
    if not (event[in_group].any() and event[~in_group].any()):
        return {"reason": "a group has no event"}
    if np.square(residuals(in_group, basis)).sum() < LEAST_PATIENTS / 4:
        return {"reason": "confounded"}
    fit = fit_cox(in_group[None].astype(float), time, event, basis).log_hazard_ratios
    found = {name: float(values[0]) for name, values in fit.columns().items()}
    ratios = {name: np.exp(found[name]) for name in ("lower_95", "upper_95")}
    return {"hazard_ratio": np.exp(found["effect"]), **ratios, "p_value": found["p_value"]}
