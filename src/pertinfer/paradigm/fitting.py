"""From a data set to activities: what the command, Python and the workflow all run."""

import logging
from dataclasses import replace

import pandas as pd

from pertinfer.activity.associations import NOTHING_ASKED
from pertinfer.data.cohort import Cohort
from pertinfer.data.inputs import InMemory
from pertinfer.data.types import DATA_TYPES, EXPRESSION, in_words
from pertinfer.paradigm.activities import ParadigmModel
from pertinfer.paradigm.analysis import analyse
from pertinfer.paradigm.associations import associate_pathways, is_asked
from pertinfer.paradigm.evidence import Evidence, evidence_of, restricted
from pertinfer.paradigm.reading import Collection, read_evidence, stages_for
from pertinfer.paradigm.result import Fitted
from pertinfer.paradigm.tables import tables_to_params, with_params_read
from pertinfer.preprocess.reference import Reference, fit_reference
from pertinfer.preprocess.stages import Stages, with_shallow_noted
from pertinfer.preprocess.transfer import Comparison, adapt, adapt_expression
from pertinfer.results.observed import cut_to_genes
from pertinfer.results.record import Run
from pertinfer.settings import AssociationSettings, EvidenceSettings, ParadigmSettings

logger = logging.getLogger(__name__)


def fit_pathways(
    collection: Collection,
    stages: Stages,
    states: EvidenceSettings,
    settings: ParadigmSettings,
    asked: AssociationSettings | None = None,
) -> Fitted:
    """Read the data, fit PARADIGM and test the associations that are `asked` for.

    Without `asked`, not even survival is tested, since the workflow has a step for that.
    """
    pathways, read = collection.read(stages.inputs), with_params_read(settings)
    stages = stages_for(pathways, stages)
    evidence = read_evidence(stages, states)
    cohort, references = cut_to_genes(stages.cohort), _references(stages, evidence)
    if evidence.discretiser:
        cohort = with_shallow_noted(cohort, stages.normalised()[0])
    asked = asked if asked and is_asked(stages, asked) else None
    if not asked:
        stages.release()
    run = Run.of(
        *(stages.used_inputs, states, settings),
        *([asked] if asked else []),
        cohort=cohort,
        expressed_genes=int(evidence.has("expression").sum()),
        pathways=collection.files,
        collection=collection.name,
    )
    activities = analyse(pathways, evidence, read, stages.threads)
    activities = replace(activities, model=replace(activities.model, references=references))
    found = NOTHING_ASKED
    if asked:
        found = associate_pathways(activities.pathway_by_sample, stages, asked)
    run = replace(run, confounders=found.confounders)
    return Fitted(**vars(activities), run=run, associations=found.table)


def _relative(cohort: Cohort) -> list[str]:
    """The further data types whose states rest on the fitted cohort. Copies have their own zero."""
    return [name for name in cohort.measurements if DATA_TYPES[name].quantity != "copies"]


def _references(stages: Stages, evidence: Evidence) -> dict[str, Reference]:
    if evidence.discretiser is None:
        return {}
    cohort = restricted(stages.cohort, evidence.data_types)
    frames = {name: cohort.measurements[name] for name in _relative(cohort)}
    frames[EXPRESSION] = stages.normalised()[0]
    found = {name: fit_reference(frame, cohort.is_control) for name, frame in frames.items()}
    return {name: reference for name, reference in found.items() if reference}


def _adapted(
    model: ParadigmModel, stages: Stages
) -> tuple[Cohort, pd.DataFrame | None, list[Comparison]]:
    """The cohort and its normalised expression, as the fitted cuts can read them."""
    cohort = restricted(stages.cohort, list(model.tables))
    if model.discretiser is None:
        return cohort, None, []
    normaliser, references = model.discretiser.normaliser, model.references
    normalised, comparison = adapt_expression(stages, normaliser, references.get(EXPRESSION))
    measurements, comparisons = dict(cohort.measurements), [comparison]
    for name in _relative(cohort):
        measurements[name], comparison = adapt(
            measurements[name], cohort, references.get(name), in_words(name)
        )
        comparisons.append(comparison)
    return replace(cohort, measurements=measurements), normalised, comparisons


def apply_model(model: ParadigmModel, stages: Stages, **recorded: object) -> Fitted:
    """IPAs by the model's tables and cuts. Data unlike the fitted ones are matched or refused."""
    stages = stages_for(model.pathways, stages.with_inputs(discrete=model.discretiser is None))
    if model.discretiser:
        stages = replace(stages, fitted_scale=model.discretiser.normaliser.scale)
    cohort = stages.cohort
    for name in cohort.measurements.keys() - model.tables.keys():
        logger.warning(
            "The model was fitted without %s, so those data are left out.", in_words(name)
        )
    adapted, normalised, comparisons = _adapted(model, stages)
    if normalised is not None:
        cohort = with_shallow_noted(cohort, normalised, comparisons[0].outliers)
    evidence = evidence_of(adapted, model.discretiser, stages.threads, normalised)
    settings = ParadigmSettings(InMemory("params", tables_to_params(model.tables)), nulls=0)
    activities = analyse(model.pathways, evidence, settings, stages.threads)
    activities = replace(activities, model=model, comparisons=tuple(comparisons))
    expressed = int(evidence.has("expression").sum())
    run = Run.of(
        stages.used_inputs,
        cohort=cut_to_genes(cohort),
        expressed_genes=expressed,
        is_prediction=True,
        **recorded,
    )
    return Fitted(**vars(activities), run=run)
