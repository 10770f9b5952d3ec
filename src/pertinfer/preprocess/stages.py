"""A data set's cohort and what preprocessing makes of it, each computed once."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from pertinfer.data.blocks import has_values
from pertinfer.data.cohort import Cohort
from pertinfer.data.inputs import Inputs
from pertinfer.data.notes import Note
from pertinfer.data.p_genes import renamed
from pertinfer.data.types import FOLD_CHANGE, Scale
from pertinfer.errors import InputError, check_count, examples
from pertinfer.io.data_sets import read_data_set
from pertinfer.io.reading import Reading
from pertinfer.preprocess.log_odds import LogOddsModel, fit_log_odds
from pertinfer.preprocess.normalise import Normaliser, fit_normaliser
from pertinfer.results.h5ad import read_cohort, read_frame
from pertinfer.results.store import load_model
from pertinfer.settings import Recipe


class Stages:
    """The engines' way to their data, from the command, Python and the workflow alike.

    stored: the files of stages that the workflow has run, which are read and not computed:
        `cohort`, `normalised` with `normaliser`, `log_odds` with `log_odds_model`, `evidence`.
    """

    def __init__(
        self, inputs: Inputs, threads: int = 1, stored: Mapping[str, str] | None = None
    ) -> None:
        check_count("threads", threads, 1)
        self.inputs, self.threads, self.stored = inputs, threads, stored or {}
        # To be set before anything is read; see `Reading` and `GeneNamer`.
        self.fitted_scale: Scale | None = None
        self.find_gene_map: Callable[[], Path] | None = None
        self._normalised: dict[Recipe, tuple[pd.DataFrame, Normaliser]] = {}

    @cached_property
    def reading(self) -> Reading:
        if self.inputs.genome_build == "hg38" and not self.inputs.gene_map:
            self.inputs = replace(self.inputs, gene_map=default_gene_map())
        find = self._found_gene_map if self.find_gene_map else None
        return Reading.of(self.inputs, self.threads, self.fitted_scale, find)

    def _found_gene_map(self) -> Path:
        """It joins the inputs, so that the run's record has it."""
        assert self.find_gene_map
        self.inputs = replace(self.inputs, gene_map=(path := self.find_gene_map()))
        return path

    @cached_property
    def cohort(self) -> Cohort:
        if "cohort" in self.stored:
            return read_cohort(Path(self.stored["cohort"]))
        reading = self.reading  # first, since it may add a gene map to the inputs
        return read_data_set(self.inputs, reading=reading)

    def current_names(self, genes: Sequence[str] | None) -> list[str] | None:
        """The genes that a user names, as they are renamed and spelled in the labels."""
        if genes is None:
            return None
        labelled = sorted(set(self.cohort.labels["gene"])) if self.inputs.expression else []
        spelling = {name.upper(): name for name in labelled}

        def current(gene: str) -> str:
            name = self.reading.namer.names([gene])[gene]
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
            self.note_shallow(values)
        return self._normalised[recipe]

    def transformed(self, normaliser: Normaliser) -> pd.DataFrame:
        """The cohort's expression by a normaliser that was fitted on other samples."""
        values = normaliser.transform(self.cohort, self.threads)
        self.note_shallow(values)
        return values

    def note_shallow(self, values: pd.DataFrame) -> None:
        """Name the samples without any value, on the terminal and in the cohort's notes."""
        names = values.columns[~has_values(values.to_numpy())]
        detail = f"{self.cohort.unit} with too little data to be evidence: {examples(names, 20)}"
        note = Note("expression", "ignored", len(names), detail)
        if len(names) and note not in self.cohort.notes:
            logging.getLogger(__name__).warning(
                "The expression of %s is ignored, since there is too little of it: nothing is "
                "learned or inferred from it.",
                examples(names, 20),
            )
            self.cohort = replace(self.cohort, notes=[*self.cohort.notes, note])

    def release(self) -> None:
        """Free the normalised expression, which no later step of this run reads."""
        self._normalised.clear()

    def log_odds(self, recipe: Recipe = "default") -> tuple[pd.DataFrame, LogOddsModel]:
        """Of the samples that are not controls."""
        if "log_odds" in self.stored:
            model: LogOddsModel = load_model(Path(self.stored["log_odds_model"]), LogOddsModel)
            return read_frame(Path(self.stored["log_odds"])), model
        normalised, normaliser = self.normalised(recipe)
        model = fit_log_odds(normalised, self.cohort, normaliser.recipe, self.threads)
        return model.transform(normalised.loc[:, ~self.cohort.is_control], self.threads), model


def default_gene_map() -> Path:
    from pertinfer.sources.downloads import default_reference  # most runs need no network code

    return default_reference("gencode")
