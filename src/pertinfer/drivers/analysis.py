"""From a data set to its drivers: what the command, Python and the workflow all run."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit
from threadpoolctl import threadpool_limits

from pertinfer.activity.analysis import analyse as infer_activities
from pertinfer.data.genotypes import MUTANT, UNKNOWN, WILD_TYPE
from pertinfer.data.p_genes import PGene, calls_of, with_p_genes
from pertinfer.drivers import phenocopies, suspects, variants
from pertinfer.drivers.lesions import Lesions, cohort_lesions
from pertinfer.drivers.result import Result
from pertinfer.drivers.roles import gene_roles, member_spectra, selected_calls
from pertinfer.drivers.survival import PHENOCOPY, survival_of
from pertinfer.drivers.tumours import Tumours, likely_drivers
from pertinfer.drivers.verdicts import UNTESTED, expression_verdicts, is_telling, verdict
from pertinfer.nempi.analysis import analyse as infer_perturbations
from pertinfer.nempi.result import Result as NempiResult
from pertinfer.paradigm.reading import Pathways
from pertinfer.paradigm.shifts.fitting import collection_for, fit_shifts
from pertinfer.paradigm.shifts.result import ShiftResult
from pertinfer.preprocess.lesions import observed_part
from pertinfer.preprocess.stages import Stages
from pertinfer.progress import with_progress
from pertinfer.results.interface import BaseResult
from pertinfer.results.record import Run
from pertinfer.settings import (
    ActivitySettings,
    AssociationSettings,
    DriverSettings,
    EvidenceSettings,
    NempiSettings,
    ShiftSettings,
)

_LEAST_PROBABILITY = 1e-4  # nearer to 0 or 1, NEMπ's log odds say no more
_MOST_NEIGHBOURS = 30  # named in a row


def analyse(
    stages: Stages, settings: DriverSettings, priors: ActivitySettings, pathways: Pathways | None
) -> Result:
    """Run NEMπ, and the activities and SHIFT where there are priors for them; then judge."""
    stages, seed = stages.as_tumours(), priors.seed
    shift_settings = ShiftSettings(regulons=priors.regulons, seed=seed)
    collection = collection_for(pathways, shift_settings) if pathways or priors.regulons else None
    tumours = Tumours.of(stages)
    genes = stages.current_names(settings.genes) or likely_drivers(tumours)
    fit = infer_perturbations(stages, NempiSettings(genes, seed=seed))
    methods: dict[str, BaseResult] = {fit.METHOD: fit}
    if priors.regulons or priors.footprints:
        asked = AssociationSettings(genes, survival=settings.survival)
        methods["activity"] = infer_activities(stages, priors, asked)
    shifts = []
    if collection is None:
        logging.getLogger(__name__).warning(
            "SHIFT has no say in the roles. For that, give --regulons, --pathways or both."
        )
    else:
        shift_settings = replace(shift_settings, genes=genes)
        collection = collection._replace(name="regulons") if priors.regulons else collection
        shifts.append(fit_shifts(collection, stages, EvidenceSettings(), shift_settings))
        methods["shift"] = shifts[0]
    result = judge(tumours, genes, settings, fit, shifts, are_chosen=not settings.genes)
    files = collection.files if collection else []
    run = Run.of(stages.used_inputs, settings, priors, pathways=files)
    run = replace(result.run, settings=run.settings, inputs=run.inputs)
    return replace(result, run=run, methods=methods)


def judge(
    tumours: Tumours,
    genes: Sequence[str],
    settings: DriverSettings,
    fit: NempiResult,
    shifts: Sequence[ShiftResult],
    are_chosen: bool,
) -> Result:
    """Join what the methods found of these P-genes with the cohort's mutations and lesions."""
    p_genes = list(map(PGene.parse, genes))
    labelled = with_p_genes(tumours.cohort, genes)
    genotypes = tumours.genotypes(labelled)
    status = {one.name: genotypes.status(one.name) for one in p_genes}
    with threadpool_limits(1):  # BLAS's own threads could change the last bits
        table = gene_roles(tumours, p_genes, status, shifts, are_chosen)
        trust = fit.accuracy.reindex(table.index, columns=["trust", "specific"])
        table[["trust", "specific"]] = trust.astype(object).fillna(UNTESTED)
        table["expression"] = expression_verdicts(fit.accuracy).reindex(
            table.index, fill_value=UNTESTED
        )
        table["verdict"] = table.apply(verdict, axis=1)
        tables = _tables(tumours, p_genes, status, table, fit, are_chosen)
        groups = _groups(p_genes, status, tables["suspects"], tumours.samples)
        survival = survival_of(tumours, groups, settings.survival)
    own = tumours.expression[
        tumours.expression.index.isin([g for one in p_genes for g in one.genes])
    ]
    run = Run.of(
        settings,
        cohort=observed_part(labelled, table.index, own),
        expressed_genes=len(tumours.expression),
    )
    return Result(
        table.sort_values(["spectrum_q_value", "spectrum_p_value"], kind="stable"),
        **tables,
        survival=survival.table,
        curves=survival.curves,
        run=replace(run, confounders=tumours.held.by_sample()),
        are_chosen=are_chosen,
        held_fixed=tumours.held_fixed,
        follow_up=survival.facts,
    )


def _tables(
    tumours: Tumours,
    p_genes: Sequence[PGene],
    status: Mapping[str, np.ndarray],
    genes: pd.DataFrame,
    fit: NempiResult,
    are_chosen: bool,
) -> dict[str, pd.DataFrame]:
    """Make the tables of variants, phenocopies and suspects."""
    calls = tumours.spectra.calls.assign(cell_share=variants.cell_shares(tumours))
    spectra, telling = member_spectra(tumours, p_genes, are_chosen), is_telling(genes)
    lesions = cohort_lesions(tumours) if telling.any() else None
    known = suspects.own_lesions(tumours, sorted({g for one in p_genes for g in one.genes}))
    parts: dict[str, list[pd.DataFrame]] = {"variants": [], "phenocopies": [], "suspects": []}
    for p_gene in with_progress(p_genes, len(p_genes), "Judging the genes"):
        name, scores, hits = p_gene.name, None, pd.DataFrame()
        gene, is_mutant = genes.loc[name], status[name] == MUTANT
        own = selected_calls(calls_of(p_gene, calls), spectra)
        own = own[own["sample"].isin(tumours.samples[is_mutant])]
        own = own.assign(mutated_gene=own["gene"], gene=name)
        if lesions is not None and telling[name]:
            probability = fit.out_of_fold.loc[name].rename(index=str).reindex(tumours.samples)
            own["expression_probability"] = own["sample"].map(probability)
            scores = standard_scores(probability, status[name])
            hits = _phenocopies(tumours, p_gene, status[name], scores, lesions)
            parts["phenocopies"].append(hits)
        if len(own):
            judged = variants.judge_calls(own, gene["role"], scores)
            parts["variants"].append(judged.sort_values(["position", "sample"], kind="stable"))
        if fit.validation:
            rows = fit.suspects[fit.suspects["gene"] == name]
            # The members of a group may differ in their roles.
            roles = spectra["spectrum"][p_gene.genes].to_dict()
            roles = roles if len(roles) > 1 else dict.fromkeys(roles, gene["role"])
            parts["suspects"].append(suspects.explained(rows, roles, hits, known))
    tables = {
        name: _stacked(parts[name], module.COLUMNS)
        for name, module in zip(parts, (variants, phenocopies, suspects), strict=True)
    }
    for column in ("samples", "neighbours"):
        tables["phenocopies"][column] = tables["phenocopies"][column].map(suspects.SEPARATOR.join)
    return tables


def standard_scores(probability: pd.Series, status: np.ndarray) -> pd.Series:
    """Turn NEMπ's probabilities into log odds with the mean 0 and deviation 1 in wild types."""
    scores = logit(probability.astype(float).clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    wild = scores[status == WILD_TYPE]
    return (scores - wild.mean()) / max(wild.std(), _LEAST_PROBABILITY)


def scan_for(
    tumours: Tumours, p_gene: PGene, status: np.ndarray, scores: pd.Series, lesions: Lesions
) -> tuple[phenocopies.Scan, Lesions]:
    """Set up one gene's scan, and cut the lesions to its tumours."""
    cases = tumours.one_per_patient((status != UNKNOWN) & scores.notna().to_numpy())
    design, subtypes = tumours.design(*p_gene.genes)[cases], tumours.subtypes[cases]
    scan = phenocopies.Scan(scores.to_numpy()[cases], status[cases] == MUTANT, design, subtypes)
    return scan, phenocopies.other_lesions(lesions, p_gene.genes, cases)


def _phenocopies(
    tumours: Tumours, p_gene: PGene, status: np.ndarray, scores: pd.Series, lesions: Lesions
) -> pd.DataFrame:
    scan, others = scan_for(tumours, p_gene, status, scores, lesions)
    hits = scan.hits(others)
    if hits.empty:
        return hits
    carried = lesions.carried[hits.index] & (status != MUTANT)
    return hits.assign(
        gene=p_gene.name,
        samples=[tumours.samples[row].tolist() for row in carried],
        neighbours=[names[:_MOST_NEIGHBOURS] for names in hits["neighbours"]],
    )


def _groups(
    p_genes: Sequence[PGene],
    status: Mapping[str, np.ndarray],
    found: pd.DataFrame,
    samples: pd.Index,
) -> dict[PGene, np.ndarray]:
    """By gene, each tumour's genotype; but a wild type that is a suspect is a phenocopy."""
    return {
        p_gene: np.where(
            (own == WILD_TYPE) & samples.isin(found["sample"][found["gene"] == p_gene.name]),
            PHENOCOPY,
            own,
        )
        for p_gene, own in zip(p_genes, status.values(), strict=True)
    }


def _stacked(parts: Sequence[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    filled = [part.dropna(axis=1, how="all") for part in parts if len(part)]
    table = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=columns)
    return table.reindex(columns=columns)
