"""From a data set to activities: what the command, Python and the workflow all run."""

from dataclasses import replace

import pandas as pd

from pertinfer.activity.associations import associate
from pertinfer.activity.model import ROW_NAMES, fit_model, read_priors
from pertinfer.activity.reading import cases_among, copies_of
from pertinfer.activity.result import Result
from pertinfer.data.blocks import sample_columns
from pertinfer.data.notes import Note
from pertinfer.data.p_genes import p_gene_names, with_p_genes
from pertinfer.data.types import FOLD_CHANGE
from pertinfer.errors import examples
from pertinfer.preprocess.reference import fit_reference
from pertinfer.preprocess.stages import Stages, with_shallow_noted
from pertinfer.results.observed import cut_to_genes
from pertinfer.results.record import Run
from pertinfer.settings import ActivitySettings, AssociationSettings


def with_default_priors(settings: ActivitySettings) -> ActivitySettings:
    """CollecTRI and PROGENy, downloaded once, unless either kind of prior is given."""
    if settings.regulons or settings.footprints:
        return settings
    from pertinfer.sources.downloads import default_reference

    return replace(
        settings, regulons=default_reference("collectri"), footprints=default_reference("progeny")
    )


def analyse(stages: Stages, settings: ActivitySettings, asked: AssociationSettings) -> Result:
    settings = with_default_priors(settings)
    stages = stages.as_tumours()
    priors, respelled = read_priors(stages, settings.regulons, settings.footprints)
    is_contrast, normaliser = stages.inputs.scale == FOLD_CHANGE, None
    cohort = stages.cohort.noting(respelled)
    if is_contrast:
        expression = cohort.expression_frame()
    else:
        expression, normaliser = stages.normalised()
        cohort = with_shallow_noted(cohort, expression)
    is_case = cases_among(cohort, expression, asked.genes or ())
    reference = None if is_contrast else fit_reference(expression, ~is_case)
    cases, copies = sample_columns(expression, is_case), copies_of(cohort)
    model = fit_model(cases, copies, priors, is_contrast, settings.seed)
    model = replace(model, normaliser=normaliser, reference=reference)
    scores = model.standardiser.transform(cases, copies)
    activities = model.measured(model.activities(scores), scores)
    genes = stages.current_names(asked.genes)
    values = {ROW_NAMES[kind]: found.values for kind, found in activities.items()}
    associations, held_fixed, confounders = associate(
        values, cohort, cases, replace(asked, genes=genes), stages.inputs.adjust_for
    )
    notes = [
        note for kind in priors for note in _notes(kind, priors[kind], model.factors[kind].names)
    ]
    observed = cut_to_genes(
        replace(with_p_genes(cohort, genes or ()), notes=[*cohort.notes, *notes]),
        p_gene_names(genes or ()),
    )
    run = Run.of(
        stages.used_inputs, settings, asked, cohort=observed, expressed_genes=len(expression)
    )
    run = replace(run, confounders=confounders)
    return Result(activities, scores, model, run, associations, held_fixed=held_fixed)


def _notes(kind: str, edges: pd.DataFrame, kept: list[str]) -> list[Note]:
    left = sorted(set(edges["source"]) - set(kept))
    dropped = Note(kind, "dropped", len(left), f"with too few measured targets: {examples(left)}")
    return [Note(kind, "kept", len(kept), f"from {len(edges):,} edges"), *[dropped] * bool(left)]
