"""From a data set to SHIFT's calls: what the command, Python and the workflow all run."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from pertinfer.activity.model import REGULATORS, fit_model, read_priors
from pertinfer.activity.reading import copies_of
from pertinfer.activity.spelling import prior_for
from pertinfer.data.genotypes import genotypes_of
from pertinfer.data.p_genes import gene_of, with_p_genes
from pertinfer.data.types import COPY_NUMBER, USUAL_TYPES
from pertinfer.errors import InputError, examples
from pertinfer.paradigm.reading import Collection, Pathways, read_evidence, stages_for
from pertinfer.paradigm.shifts.analysis import Method, score_genes
from pertinfer.paradigm.shifts.network import read_signalling
from pertinfer.paradigm.shifts.published import PublishedShifts
from pertinfer.paradigm.shifts.regulons import RegulonShifts
from pertinfer.paradigm.shifts.result import ShiftResult
from pertinfer.paradigm.tables import with_params_read
from pertinfer.preprocess.confounders import shared_confounders, table_with_burden
from pertinfer.preprocess.lesions import observed_part
from pertinfer.preprocess.overlooked import warn_beside
from pertinfer.preprocess.stages import Stages, with_shallow_noted
from pertinfer.results.record import Run
from pertinfer.settings import EvidenceSettings, ShiftSettings

logger = logging.getLogger(__name__)
_OMNIPATH = Path("omnipath")


class Prepared(NamedTuple):
    method: Method[Any]
    expression: pd.DataFrame  # of the method's samples, centred
    stages: Stages  # by which the data were read


def collection_for(pathways: Pathways | None, settings: ShiftSettings) -> Collection:
    """Regulons need no network. With them, the name `omnipath` asks for OmniPath's download."""
    if pathways is None:
        if not settings.regulons:
            raise InputError("SHIFT needs a network. Give --pathways, --regulons or both.")
        logger.warning(
            "Without a signalling network, only genes that have a regulon are scored. For the "
            "others, give --pathways a file, or `omnipath` to download OmniPath's network."
        )
    if pathways is None or (settings.regulons and pathways in ([], ())):
        return Collection([], "regulons")
    collection = Collection.of(pathways)
    if settings.regulons and _OMNIPATH in collection.files and not _OMNIPATH.exists():
        from pertinfer.sources.downloads import default_reference

        network = default_reference("omnipath")
        parts = [network if part == _OMNIPATH else part for part in collection.parts]
        collection = collection._replace(parts=parts)
    if absent := [path for path in collection.files if not path.exists()]:
        raise InputError(f"The pathways {examples(absent)} do not exist. Check the path.")
    return collection


def fit_shifts(
    collection: Collection, stages: Stages, states: EvidenceSettings, settings: ShiftSettings
) -> ShiftResult:
    prepare = by_regulons if settings.regulons else _as_published
    method, expression, stages = prepare(collection, stages, states, settings)
    observed, named = stages.cohort, stages.current_names(settings.genes)
    if named is None and observed.panels:
        genotypes = genotypes_of(observed.labels, pd.Index(method.samples))
        named = genotypes.mutated_genes(settings.min_mutants)
    cohort, held = with_p_genes(observed, named), None
    if settings.holds_confounders:
        held = shared_confounders(cohort, expression, stages.inputs.adjust_for)
    chosen = replace(settings, genes=named)
    tables = score_genes(method, cohort.labels, chosen, held, observed.labels, cohort.mutations)
    genes = tables.shift.index
    drawn = expression.index.isin([*map(gene_of, genes), *tables.activities.index.unique("entity")])
    run = Run.of(
        *(stages.used_inputs, states, settings),
        cohort=observed_part(cohort, genes, expression[drawn]),
        expressed_genes=len(expression),
        pathways=collection.files,
        collection=collection.name,
    )
    if held is not None:
        warn_beside(held, cohort, expression, tables.scores.index.unique("gene"))
        run = replace(run, confounders=table_with_burden(held, tables.held_fixed, observed.labels))
    return ShiftResult(**vars(tables), run=run)


def _as_published(
    collection: Collection, stages: Stages, states: EvidenceSettings, settings: ShiftSettings
) -> Prepared:
    pathways, read = collection.read(stages.inputs), with_params_read(settings)
    stages = stages_for(pathways, stages)
    evidence = read_evidence(stages, states)
    logged = stages.normalised()[0] if evidence.discretiser else None
    expression = evidence.centred_expression(stages.cohort, logged)
    stages.release()
    method = PublishedShifts(pathways, evidence, read.params, stages.threads)
    cohort = stages.cohort
    if evidence.discretiser:
        cohort = with_shallow_noted(cohort, evidence.frame("expression"))
    return Prepared(method, expression, stages.with_cohort(cohort))


def by_regulons(
    collection: Collection, stages: Stages, states: EvidenceSettings, settings: ShiftSettings
) -> Prepared:
    assert settings.regulons
    if settings.params or states.centre != "tumours" or set(states.data_types) - {*USUAL_TYPES}:
        logger.warning(
            "With regulons, SHIFT reads expression and copy number relative to the tumours. "
            "Observation tables, another centre and further data types are not used."
        )
    stages = stages.as_tumours()
    priors, notes = read_priors(stages, settings.regulons)
    signalling = read_signalling(collection, stages.inputs, stages.reading.namer)
    signalling, more_notes = prior_for(stages.cohort, signalling, "signalling network")
    values = stages.cohort.expression_frame() if stages.inputs.discrete else stages.normalised()[0]
    stages.release()
    cohort = with_shallow_noted(stages.cohort.noting([*notes, *more_notes]), values)
    values = values.loc[:, ~stages.cohort.is_control].dropna(axis=1, how="all")
    copies = copies_of(stages.cohort) if COPY_NUMBER in states.data_types else None
    model = fit_model(values, copies, priors, False, settings.seed)
    scores = model.standardiser.transform(values, copies)
    expression = values.sub(values.median(axis=1), axis=0)
    method = RegulonShifts(
        model.factors[REGULATORS], scores, priors[REGULATORS], signalling, expression
    )
    return Prepared(method, expression, stages.with_cohort(cohort))
