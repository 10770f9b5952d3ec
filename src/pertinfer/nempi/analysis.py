"""From a data set to a result: what the command, Python and the workflow all run."""

from dataclasses import fields, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from pertinfer.data.blocks import gene_rows
from pertinfer.data.p_genes import gene_of
from pertinfer.nempi.data import as_labelled, confounder_design, read_data, with_current_names
from pertinfer.nempi.estimate import Estimate, Fit
from pertinfer.nempi.estimators import choose_estimator, fit_data
from pertinfer.nempi.model import NempiModel
from pertinfer.nempi.result import Result
from pertinfer.nempi.screened import screened
from pertinfer.nempi.validation import judge
from pertinfer.preprocess.lesions import observed_part
from pertinfer.preprocess.stages import Stages
from pertinfer.results.matrices import is_large
from pertinfer.results.record import Run
from pertinfer.settings import NempiSettings

_E_GENES_LISTED = 50  # per P-gene


def analyse(stages: Stages, settings: NempiSettings) -> Result:
    """Read, preprocess, fit and, unless `settings.folds` is 0, cross-validate."""
    inputs = stages.inputs
    choose_estimator(settings, not (inputs.log_odds or settings.reads_log_odds))
    named = with_current_names(settings, stages)
    data, named = read_data(stages, named), as_labelled(named)
    data = replace(data, screen=cache(partial(screened, stages, settings.seed)))
    # The refits of cross-validation report no network, so they do without the confounders.
    whole = replace(data, confounders=partial(confounder_design, data, named))
    estimate = fit_data(whole, named, stages.threads)
    verdict = cache(partial(judge, data, named, estimate, stages.threads))
    # From log odds, the test of effects costs more than a small fit, so it waits to be asked for.
    if settings.folds or estimate.checks:
        found = verdict()
        verdict = cache(lambda: found)

    cohort, genes = data.cohort, estimate.gamma.index
    assert cohort is not None
    expressed = 0
    if data.normalised is not None:
        # A large screen's own transcripts would outweigh its results.
        kept = [] if is_large(*estimate.gamma.shape) else [*genes, *map(gene_of, genes)]
        own = gene_rows(data.normalised, data.normalised.index[data.normalised.index.isin(kept)])
        cohort, expressed = observed_part(cohort, genes, own), len(data.normalised)
    return Result(
        **{field.name: getattr(estimate, field.name) for field in fields(Fit)},
        run=Run.of(stages.used_inputs, settings, cohort=cohort, expressed_genes=expressed),
        validation=verdict().validation if settings.folds else None,
        _model=NempiModel.deferred(estimate.model, data),
        _verdict=verdict,
        _e_genes=partial(_e_genes, estimate, None if data.is_expression else data.values),
    )


def _e_genes(estimate: Estimate, log_odds: pd.DataFrame | None) -> pd.DataFrame:
    """The E-genes behind each P-gene, the strongest first.

    `effect` is the signed change in normalised expression; or, from log odds, the mean log odds
    of the P-gene's own E-genes in the samples where it is perturbed.
    """
    if log_odds is None:
        effect = estimate.model.effects  # type: ignore[attr-defined]
    else:
        shares = estimate.omega.div(estimate.omega.sum(axis=1), axis=0).fillna(0).to_numpy()
        means = np.nan_to_num(log_odds.to_numpy(float)) @ shares.T
        own = estimate.theta.to_numpy()[:, None] == estimate.gamma.index.to_numpy()
        effect = pd.DataFrame(means * own, log_odds.index, estimate.gamma.index).T
    table = effect.rename_axis(index="gene", columns="e_gene").stack().dropna().to_frame("effect")
    table = table[table["effect"] != 0].sort_values("effect", key=abs, ascending=False)
    return (
        table.groupby("gene")
        .head(_E_GENES_LISTED)
        .sort_index(level=0, sort_remaining=False, kind="stable")
    )
