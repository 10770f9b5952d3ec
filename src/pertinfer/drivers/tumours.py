"""A cohort's tumours with what every test of `drivers` holds fixed, and its likely drivers."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.blocks import Floats, has_values
from pertinfer.data.cohort import Cohort
from pertinfer.data.genotypes import Genotypes, genotypes_of
from pertinfer.drivers.spectrum import Spectra, genome_wide_q_values, spectra_of
from pertinfer.errors import InputError, examples
from pertinfer.preprocess.confounders import Confounders, shared_confounders, with_burden
from pertinfer.preprocess.stages import Stages
from pertinfer.preprocess.subtypes import subtype_covariates

LEVEL = 0.1  # the false discovery rate of the spectra, and of each gene's phenocopies
MOST_CHOSEN = 20
_FREQUENT_GENES = 5  # that stand in where no gene looks selected


@dataclass(frozen=True, eq=False)
class Tumours:
    """Arrays have a row, and matrices a column, for each tumour that has expression."""

    cohort: Cohort
    expression: pd.DataFrame  # normalised
    held: Confounders  # without the mutation burden, which differs by gene

    @classmethod
    def of(cls, stages: Stages) -> "Tumours":
        cohort = stages.cohort
        if cohort.mutations.empty:
            raise InputError("Drivers are judged from mutation calls. Give a MAF (--mutations).")
        values = stages.normalised()[0].rename(columns=str)
        values = values.loc[:, ~cohort.is_control & has_values(values.to_numpy())]
        return cls(cohort, values, shared_confounders(cohort, values, stages.inputs.adjust_for))

    @property
    def samples(self) -> pd.Index:
        return self.expression.columns

    @cached_property
    def clinical(self) -> pd.DataFrame:
        return self.cohort.samples.rename(index=str).loc[self.samples]

    @cached_property
    def subtypes(self) -> Floats:
        return subtype_covariates(self.expression, self.clinical)

    @cached_property
    def spectra(self) -> Spectra:
        patients = pd.Series(self.held.units, self.samples)
        return spectra_of(self.cohort.mutations, patients, self.cohort.panels)

    def genotypes(self, labelled: Cohort) -> Genotypes:
        return genotypes_of(labelled.labels.astype({"sample": str}), self.samples)

    def design(self, *genes: str) -> Floats:
        """The confounders of a test of these genes, with the burden of all the others."""
        return with_burden(self.held, self.cohort.labels, list(self.samples), *genes).design

    @property
    def held_fixed(self) -> list[str]:
        return with_burden(self.held, self.cohort.labels, list(self.samples)).names

    def one_per_patient(self, chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Give the place of each patient's first tumour among the chosen ones."""
        places = np.flatnonzero(chosen)
        places = places[np.argsort(self.samples[places], kind="stable")]
        return np.sort(places[np.unique(self.held.units[places], return_index=True)[1]])


def likely_drivers(tumours: Tumours) -> list[str]:
    """Choose the genes whose mutations look most selected, and say so."""
    genes = tumours.spectra.genes
    q_values = genome_wide_q_values(genes).sort_values(kind="stable")
    chosen = q_values.index[q_values < LEVEL][:MOST_CHOSEN].tolist()
    text = "No genes were named, so the cohort's likely drivers are taken, by their mutations: %s."
    if not chosen:
        chosen = genes["weight"].nlargest(_FREQUENT_GENES).index.tolist()
        text = (
            "No genes were named, and no gene's mutations look selected. Those that are mutated "
            "most often are taken, which may be passengers: %s."
        )
    if not chosen:
        raise InputError("No tumour has a call that changes a protein. Check the mutations.")
    logging.getLogger(__name__).warning(text, examples(chosen, MOST_CHOSEN))
    return chosen
