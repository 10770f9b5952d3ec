"""A data set's cohort and what preprocessing makes of it, each computed once."""

import logging
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from pertinfer.data.blocks import has_values
from pertinfer.data.cohort import Cohort
from pertinfer.data.inputs import Inputs
from pertinfer.data.notes import Note
from pertinfer.data.p_genes import renamed
from pertinfer.data.types import FOLD_CHANGE, Assay, Scale
from pertinfer.errors import InputError, check_count, examples
from pertinfer.io.data_sets import read_data_set
from pertinfer.io.reading import Reading
from pertinfer.preprocess.log_odds import LogOddsModel, fit_log_odds
from pertinfer.preprocess.normalise import Normaliser, fit_normaliser
from pertinfer.results.h5ad import read_cohort, read_frame
from pertinfer.results.store import load_model
from pertinfer.settings import Recipe


@dataclass(frozen=True, eq=False)
class Stages:
    """The engines' way to their data, from the command, Python and the workflow alike.

    It never changes: whoever needs the data read in another way makes a new one from it.
    """

    inputs: Inputs
    threads: int = 1
    # The files of stages that the workflow has run, which are read and not computed:
    # `cohort`, `normalised` and `normaliser`, `log_odds` and `log_odds_model`, and `screen`.
    stored: Mapping[str, str] = field(default_factory=dict)
    # For new samples, the scale that their model was fitted on, which then needs no declaration.
    fitted_scale: Scale | None = None
    # Whether Ensembl ids that come without a gene map get the default one.
    maps_ids: bool = False
    _fetched: dict[str, Path] = field(default_factory=dict, init=False)
    _normalised: dict[Recipe, tuple[pd.DataFrame, Normaliser]] = field(
        default_factory=dict, init=False, repr=False
    )

    def __post_init__(self) -> None:
        check_count("threads", self.threads, 1)

    def with_inputs(self, **changes: Any) -> "Stages":
        return replace(self, inputs=replace(self.inputs, **changes))

    def assuming(self, assay: Assay) -> "Stages":
        """The same data, taken to be of this assay unless another is declared."""
        return self if self.inputs.assay else self.with_inputs(assay=assay)

    def as_tumours(self) -> "Stages":
        """The same data, taken to be bulk unless declared otherwise, and with gene symbols."""
        return self if self.maps_ids else replace(self.assuming("bulk"), maps_ids=True)

    def with_cohort(self, cohort: Cohort) -> "Stages":
        """The stages of an amended cohort. No file is read again."""
        amended = copy(self)
        vars(amended).update(cohort=cohort, _normalised={})
        return amended

    def _default_gene_map(self) -> Path:
        self._fetched["gene_map"] = default_gene_map()
        return self._fetched["gene_map"]

    @property
    def used_inputs(self) -> Inputs:
        """The inputs for a run's record: with the default gene map, if the data needed it."""
        return self.with_inputs(**self._fetched).inputs

    @cached_property
    def _inputs_to_read(self) -> Inputs:
        """Segments of hg38 take the genes' positions from the default gene map."""
        if self.inputs.genome_build == "hg38" and not self.inputs.gene_map:
            return replace(self.inputs, gene_map=self._default_gene_map())
        return self.inputs

    @cached_property
    def reading(self) -> Reading:
        find = self._default_gene_map if self.maps_ids else None
        return Reading.of(self._inputs_to_read, self.threads, self.fitted_scale, find)

    @cached_property
    def cohort(self) -> Cohort:
        if "cohort" in self.stored:
            return read_cohort(Path(self.stored["cohort"]), lazily="normalised" in self.stored)
        return read_data_set(self._inputs_to_read, reading=self.reading)

    def current_names(self, genes: Sequence[str] | None) -> list[str] | None:
        """The genes that a user names, as they are renamed and spelled in the labels."""
        if genes is None:
            return None
        labelled = sorted(set(self.cohort.labels["gene"])) if self.inputs.expression else []
        spelling = {name.upper(): name for name in labelled}

        def current(gene: str) -> str:
            name = gene if gene in labelled else self.reading.namer.names([gene])[gene]
            return name if name in labelled else spelling.get(name.upper(), name)

        return list(dict.fromkeys(renamed(text, current) for text in genes))

    def normalised(self, recipe: Recipe = "default") -> tuple[pd.DataFrame, Normaliser]:
        if self.inputs.scale == FOLD_CHANGE:
            raise InputError("Only `activity` takes the scale 'fold-change'. Give expression.")
        if recipe not in self._normalised:
            if "normalised" in self.stored:
                normaliser: Normaliser = load_model(Path(self.stored["normaliser"]), Normaliser)
                values = read_frame(Path(self.stored["normalised"]))
            else:
                normaliser = fit_normaliser(self.cohort, recipe)
                values = normaliser.transform(self.cohort, self.threads)
            self._normalised[recipe] = values, normaliser
        return self._normalised[recipe]

    def transformed(self, normaliser: Normaliser) -> pd.DataFrame:
        """The cohort's expression by a normaliser that was fitted on other samples."""
        return normaliser.transform(self.cohort, self.threads)

    def release(self) -> None:
        """Free the normalised expression, which no later step of this run reads."""
        self._normalised.clear()

    def log_odds(self, recipe: Recipe = "default") -> tuple[pd.DataFrame, LogOddsModel]:
        """The log odds of the samples that are not controls, and their model."""
        if "log_odds" in self.stored:
            model: LogOddsModel = load_model(Path(self.stored["log_odds_model"]), LogOddsModel)
            return read_frame(Path(self.stored["log_odds"])), model
        normalised, normaliser = self.normalised(recipe)
        model = fit_log_odds(normalised, self.cohort, normaliser.recipe, self.threads)
        return model.transform(normalised.loc[:, ~self.cohort.is_control], self.threads), model


def with_shallow_noted(
    cohort: Cohort, normalised: pd.DataFrame, explained: Collection[str] = ()
) -> Cohort:
    """Name the samples that were left without any value, on the terminal and in a note.

    explained: samples whose values were withheld for another reason.
    """
    names = normalised.columns[~has_values(normalised.to_numpy())].difference(explained, sort=False)
    if not len(names):
        return cohort
    logging.getLogger(__name__).warning(
        "The expression of %s is ignored, since there is too little of it: nothing is "
        "learned or inferred from it.",
        examples(names, 20),
    )
    detail = f"{cohort.unit} with too little data to be evidence: {examples(names, 20)}"
    return cohort.noting([Note("expression", "ignored", len(names), detail)])


def default_gene_map() -> Path:
    from pertinfer.sources.downloads import default_reference  # most runs need no network code

    return default_reference("gencode")
