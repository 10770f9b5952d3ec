"""Check users' tables and align them by name, so that estimators see only arrays."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pertinfer.data.cohort import CONTROL
from pertinfer.data.genotypes import unknown_matrix
from pertinfer.data.labels import NOT_GENES
from pertinfer.errors import InputError, examples
from pertinfer.nempi.estimate import NULL_PARENT
from pertinfer.nempi.network.closure import Network, close

_LOG_ODDS = "log odds"


class LabelRows(NamedTuple):
    """The labels of positive weight on samples of the log odds, one entry each."""

    samples: NDArray[np.intp]
    # As written: a P-gene, a gene that is not modelled, `control` or `none`.
    genes: NDArray[np.str_]
    sources: NDArray[np.str_]
    weights: NDArray[np.float64]


class Marks(NamedTuple):
    """The P-genes' labels, by place. Of several for one sample and gene, the heaviest counts."""

    p_genes: NDArray[np.intp]
    samples: NDArray[np.intp]
    weights: NDArray[np.floating]


class Problem(NamedTuple):
    """Aligned inputs of a fit."""

    p_genes: pd.Index
    e_genes: pd.Index
    samples: pd.Index
    # E-genes by samples, contiguous in either order, float32 or float64; NaN is no evidence.
    log_odds: NDArray[np.floating]
    marks: Marks
    is_control: NDArray[np.bool_]
    network: Network | None
    labels: LabelRows | None = None
    # P-genes by samples: the lack of a label says nothing, as off a panel. None if it always does.
    unknown: NDArray[np.bool_] | None = None

    @property
    def label_weights(self) -> NDArray[np.float64]:
        """P-genes by samples; zero where there is no label."""
        weights = np.zeros((len(self.p_genes), len(self.samples)))
        np.maximum.at(weights, self.marks[:2], self.marks.weights)
        return weights

    @property
    def memberships(self) -> csr_array:
        """Samples by P-genes: the weights, cut at one."""
        genes, samples, weights = self.marks
        heaviest = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        places = (samples * len(self.p_genes) + genes)[heaviest]
        kept = heaviest[np.unique(places, return_index=True)[1]]
        entries = np.minimum(weights[kept], 1), (samples[kept], genes[kept])
        return csr_array(entries, (len(self.samples), len(self.p_genes)))

    def reordered(self, order: NDArray[np.intp]) -> "Problem":
        """With the samples and their labels in this order. The values stay as they are."""
        assert self.labels is not None
        places = np.argsort(order)
        return self._replace(
            samples=self.samples[order],
            marks=self.marks._replace(samples=places[self.marks.samples]),
            is_control=self.is_control[order],
            unknown=None if self.unknown is None else self.unknown[:, order],
            labels=self.labels._replace(samples=places[self.labels.samples]),
        )

    def by_sample(self, values: NDArray) -> pd.DataFrame:
        return pd.DataFrame(values, self.p_genes, self.samples, copy=False)

    def by_p_gene(self, values: NDArray) -> pd.DataFrame:
        return pd.DataFrame(values, self.p_genes, self.p_genes.rename(None))

    def named_parents(self, places: NDArray[np.intp]) -> pd.Series:
        """θ, from each E-gene's place among the P-genes, or -1."""
        names = np.array([*self.p_genes, NULL_PARENT], dtype=object)
        return pd.Series(names[places], self.e_genes, name="parent")


def align(
    log_odds: pd.DataFrame,
    labels: pd.DataFrame,
    genes: Iterable[str] | None,
    network: pd.DataFrame | None,
    what: str = _LOG_ODDS,
) -> Problem:
    """Join the inputs by name. P-genes come out in natural order, however they were given.

    what: the matrix's name in messages, if it holds something other than log odds.
    """
    values = numbers_of(log_odds, what)
    if what == _LOG_ODDS:
        _refuse_binary(values)
    _check_label_table(labels)
    samples = log_odds.columns
    columns = _columns_of(labels["sample"].tolist(), samples, "labels")
    shared = columns >= 0
    columns, weights = columns[shared], _label_weights(labels)[shared]
    given_genes = labels["gene"].to_numpy(object)
    named = np.where(pd.isna(given_genes), "", given_genes.astype(str))[shared]
    p_genes = _p_genes(genes, set(named[weights > 0].tolist()) - {"", *NOT_GENES})
    rows = _places(named.tolist(), p_genes)
    modelled = rows >= 0
    marks = Marks(rows[modelled], columns[modelled], weights[modelled])
    is_control = np.zeros(len(samples), dtype=bool)
    is_control[columns[(named == CONTROL) & (weights > 0)]] = True
    given = None if network is None else align_network(network, p_genes)
    sources = np.array(
        labels["source"].tolist() if "source" in labels else [""] * len(labels), dtype=str
    )
    entries = columns, named.astype(str), sources[shared], weights
    kept = LabelRows._make(entry[(weights > 0) & (named != "")] for entry in entries)
    unknown = None if weights.all() else unknown_matrix(labels, p_genes.tolist(), samples)
    return Problem(
        p_genes, log_odds.index, samples, values, marks, is_control, given, kept, unknown
    )


def align_gamma(log_odds: pd.DataFrame, gamma: pd.DataFrame) -> Problem:
    """Like `align`, for labels that are already a matrix of P-genes by samples."""
    values, given = numbers_of(log_odds, "log odds"), numbers_of(gamma, "gamma")
    _refuse_binary(values)
    if not (np.isfinite(given) & (given >= 0)).all():
        raise InputError("gamma: entries must be finite numbers of at least 0.")
    samples, genes = log_odds.columns, names_of(gamma.index)
    columns = _columns_of(gamma.columns.tolist(), samples, "gamma")
    p_genes = _p_genes(genes, set(genes))
    weights = np.zeros((len(p_genes), len(samples)))
    weights[:, columns[columns >= 0]] = given[genes.get_indexer(p_genes)][:, columns >= 0]
    no_controls = np.zeros(len(samples), dtype=bool)
    rows, columns = np.nonzero(weights)
    marks = Marks(rows, columns, weights[rows, columns])
    return Problem(p_genes, log_odds.index, samples, values, marks, no_controls, None)


def places_in_model(e_genes: list[str], log_odds: pd.DataFrame) -> NDArray[np.intp]:
    """Each row's place among a model's E-genes, or -1."""
    places = pd.Index(e_genes).get_indexer(names_of(log_odds.index))
    if (places < 0).all():
        raise InputError(
            f"log odds: no row ({examples(log_odds.index)}) is an E-gene of the model "
            f"({examples(e_genes)}). Use the same gene names, with samples as columns."
        )
    return places


def names_of(index: pd.Index) -> pd.Index:
    """Names as text, so that the number 1 and the string "1" match."""
    return index if index.inferred_type == "string" else index.map(str)


def numbers_of(table: pd.DataFrame, what: str) -> NDArray[np.floating]:
    """The values of a table with unique names: its own memory, if that is one block of floats."""
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise InputError(f"{what}: expected a DataFrame with at least one named row and column.")
    for axis, index in (("row", table.index), ("column", table.columns)):
        names = names_of(index)
        if not names.is_unique:
            repeated = examples(names[names.duplicated()].unique())
            raise InputError(f"{what}: repeated {axis} names {repeated}. Merge or rename them.")
    values = table.to_numpy()
    if values.dtype not in (np.float32, np.float64):
        try:
            values = np.where(pd.isna(values), np.nan, values).astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{what}: {error}. Keep names in the index, not in cells.") from error
    return values if values.flags.forc else np.ascontiguousarray(values)


def align_network(network: pd.DataFrame, p_genes: pd.Index) -> Network:
    """Close a given network and cut it to the P-genes, keeping paths through other genes."""
    values = numbers_of(network, "network")
    parents, children = names_of(network.index), names_of(network.columns)
    if unpaired := sorted(set(parents) ^ set(children)):
        raise InputError(f"network: give {examples(unpaired)} both a row and a column.")
    if absent := sorted(set(p_genes) - set(parents)):
        raise InputError(f"network: lacks the P-genes {examples(absent)}. Add them.")
    if not np.isin(values, (0, 1)).all():
        raise InputError("network: entries must be 1 (the row is upstream of the column) or 0.")
    kept = parents.get_indexer(p_genes)
    return close(values[:, children.get_indexer(parents)])[np.ix_(kept, kept)]


def _places(names: list, among: pd.Index) -> NDArray[np.intp]:
    """Matched as text, or -1. In a small fit, pandas would take longer than the estimator."""
    place_of = {str(name): place for place, name in enumerate(among.tolist())}
    return np.array([place_of.get(str(name), -1) for name in names], dtype=np.intp)


def _columns_of(names: list, samples: pd.Index, what: str) -> NDArray[np.intp]:
    """Each name's column in the log odds, or -1."""
    if not names:
        raise InputError(f"{what}: there are none. Give --labels or --mutations.")
    columns = _places(names, samples)
    if not (columns >= 0).any():
        raise InputError(
            f"{what}: no sample ({examples(dict.fromkeys(names))}) is a column of the data "
            f"({examples(samples)}). Use the same sample names, with E-genes as rows."
        )
    return columns


def _refuse_binary(values: NDArray[np.floating]) -> None:
    """Read as log odds, 0/1 calls never speak against an effect. Real log odds leave at once."""
    if all(((row == 0) | (row == 1) | np.isnan(row)).all() for row in values):
        raise InputError(
            "log odds: every value is 0, 1 or missing. Give base-2 log odds, "
            "positive for an effect and negative for none."
        )


def _check_label_table(labels: pd.DataFrame) -> None:
    if not isinstance(labels, pd.DataFrame) or not {"sample", "gene"} <= set(labels.columns):
        raise InputError("labels: expected a DataFrame with the columns 'sample' and 'gene'.")


def _label_weights(labels: pd.DataFrame) -> NDArray[np.float64]:
    if "weight" not in labels:
        return np.ones(len(labels))
    weights = labels["weight"].to_numpy()
    if weights.dtype != float:
        weights = pd.to_numeric(labels["weight"], errors="coerce").to_numpy(float, na_value=np.nan)
    invalid = ~np.isfinite(weights) | (weights < 0)
    if invalid.any():
        raise InputError(
            f"labels: the weight of {examples(labels['sample'][invalid])} "
            "must be a finite number of at least 0."
        )
    return weights


def _p_genes(genes: Iterable[str] | None, labelled: set[str]) -> pd.Index:
    wanted = labelled if genes is None else set(map(str, genes))
    if reserved := sorted(wanted.intersection(NOT_GENES)):
        raise InputError(f"genes: {examples(reserved)} marks samples and is no gene. Leave it out.")
    if not wanted:
        raise InputError("There is no P-gene. Name a gene and label a sample with it.")
    if unlabelled := sorted(wanted - labelled):
        raise InputError(
            f"labels: no sample of the data is labelled with {examples(unlabelled)}. "
            "Check the spelling, or leave them out of the genes."
        )
    return pd.Index(sorted(wanted, key=_natural_order), name="gene")


def _natural_order(name: str) -> tuple[list[str | int], str]:
    """Sort P2 before P10."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name
