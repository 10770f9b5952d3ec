"""What an estimator reads, and the fitted way from a cohort to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from pertinfer.data.cohort import Cohort
from pertinfer.data.inputs import InMemory
from pertinfer.data.labels import NOT_GENES
from pertinfer.data.p_genes import p_gene_names, with_p_genes
from pertinfer.data.schema import stored
from pertinfer.data.types import Assay
from pertinfer.errors import InputError
from pertinfer.io.data_sets import read_log_odds
from pertinfer.io.screens.annotations import is_annotated
from pertinfer.io.tables.matrix import read_matrix
from pertinfer.nempi.inputs import Problem, align
from pertinfer.nempi.limits import FROM_EXPRESSION, FROM_LOG_ODDS, Limits
from pertinfer.nempi.screened import Screened
from pertinfer.preprocess.confounders import confounders_of
from pertinfer.preprocess.lesions import with_lesion_labels
from pertinfer.preprocess.log_odds import LogOddsModel
from pertinfer.preprocess.matrices import Floats
from pertinfer.preprocess.normalise import Normaliser
from pertinfer.preprocess.stages import Stages, with_shallow_noted
from pertinfer.settings import NempiSettings

_MOST_VALUES_SIDE_BY_SIDE = 20_000_000


@stored("preparation", "assay normaliser log_odds")
@dataclass(frozen=True)
class Preparation:
    """The fitted way from a cohort to what an estimator reads."""

    assay: Assay
    normaliser: Normaliser
    log_odds: LogOddsModel | None  # None where the estimator reads the expression itself


@dataclass(frozen=True)
class Data:
    values: pd.DataFrame  # genes by samples: log odds, or normalised expression
    labels: pd.DataFrame
    preparation: Preparation | None = None  # None where log odds were given
    cohort: Cohort | None = None
    normalised: pd.DataFrame | None = None
    adjust_for: Sequence[str] = ()
    # Computed when first needed: a screen's verdicts, and the design of the values' confounders.
    screen: Callable[[], Screened | None] = lambda: None
    confounders: Callable[[], Floats | None] = lambda: None

    @property
    def is_expression(self) -> bool:
        return self.preparation is not None and self.preparation.log_odds is None

    def fits_at_once(self, threads: int) -> int:
        """Large data are fitted one fold after another, to bound memory."""
        return threads if self.values.size <= _MOST_VALUES_SIDE_BY_SIDE else 1

    def problem(self, settings: NempiSettings) -> Problem:
        what = "expression" if self.is_expression else "log odds"
        return align(self.values, self.labels, settings.genes, given_network(settings), what)


def confounder_design(data: Data, settings: NempiSettings) -> Floats | None:
    """The samples of the values by what is held fixed; None if nothing is."""
    assert data.cohort is not None
    genes = settings.genes or data.labels["gene"].unique().tolist()
    table, assay = data.cohort.samples, data.cohort.assay
    held = confounders_of(data.values, data.labels, table, assay, genes, data.adjust_for)
    return held.design if held.names else None


def given_network(settings: NempiSettings) -> pd.DataFrame | None:
    return read_matrix(settings.network) if settings.network else None


def with_current_names(settings: NempiSettings, stages: Stages) -> NempiSettings:
    """The named genes and the given network follow the renaming of the labels."""
    if (network := given_network(settings)) is not None:
        names = stages.reading.namer.names(map(str, [*network.index, *network.columns]))
        network = network.rename(index=str, columns=str).rename(index=names, columns=names)
        settings = replace(settings, network=InMemory("network", network))
    if settings.genes is None:
        return settings
    return replace(settings, genes=stages.current_names(settings.genes))


def as_labelled(settings: NempiSettings) -> NempiSettings:
    """With the P-genes as `read_data` names them in the labels: a group without its members."""
    return replace(settings, genes=settings.genes and p_gene_names(settings.genes))


def read_data(stages: Stages, settings: NempiSettings, as_log_odds: bool = False) -> Data:
    """Normalise, and compute log odds unless the estimator does better without."""
    inputs = stages.inputs
    if bool(inputs.log_odds) == bool(inputs.expression):
        raise InputError("Give either log odds or expression.")
    if inputs.log_odds:
        if isinstance(inputs.log_odds, InMemory) and is_annotated(inputs.log_odds):
            raise InputError("The first argument is for log odds. Write expression=adata.")
        if not (inputs.labels or inputs.mutations):
            raise InputError("Say which samples are perturbed: give labels or mutations.")
        values, cohort = read_log_odds(inputs, stages.reading)
        cohort = with_p_genes(cohort, settings.genes)
        _check_size(FROM_LOG_ODDS, cohort, settings)
        return Data(values, cohort.labels, cohort=cohort, adjust_for=inputs.adjust_for)
    limits = FROM_LOG_ODDS if settings.reads_log_odds else FROM_EXPRESSION
    _check_size(limits, stages.cohort, settings)
    normalised, normaliser = stages.normalised(settings.recipe)
    observed = with_shallow_noted(stages.cohort, normalised)
    labelled = cohort = with_p_genes(observed, settings.genes)
    if settings.label_sources:
        labelled = with_lesion_labels(observed, settings.label_sources, settings.genes)
        labelled = with_p_genes(labelled, settings.genes)
    values, model = normalised, None
    if as_log_odds or settings.reads_log_odds:
        values, model = stages.log_odds(settings.recipe)
    cohort = replace(cohort, notes=labelled.notes)
    preparation = Preparation(cohort.assay, normaliser, model)
    return Data(values, labelled.labels, preparation, cohort, normalised, inputs.adjust_for)


def _check_size(limits: Limits, cohort: Cohort, settings: NempiSettings) -> None:
    genes = settings.genes or set(cohort.labels["gene"].tolist()).difference(NOT_GENES)
    limits.check(len(cohort.samples), len(genes))
