"""From evidence and labels to calls of loss or gain of function."""

import logging
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.blocks import Floats
from pertinfer.data.genotypes import MUTANT, UNKNOWN, genotypes_of
from pertinfer.data.mutations import mutation_spectrum
from pertinfer.data.p_genes import PGene, gene_of
from pertinfer.errors import InputError, examples
from pertinfer.paradigm.shifts.calls import make_calls
from pertinfer.paradigm.shifts.comparison import Comparison, cases_of, held_fixed
from pertinfer.paradigm.shifts.neighbourhood import UnscorableError
from pertinfer.paradigm.shifts.result import COLUMNS, ShiftResult, ShiftTables
from pertinfer.paradigm.shifts.separation import Shifts, adjusted, separate
from pertinfer.preprocess.confounders import Confounders, with_burden
from pertinfer.progress import with_progress
from pertinfer.settings import ShiftSettings
from pertinfer.stats.false_discovery import benjamini_hochberg
from pertinfer.stats.permutations import generator_of
from pertinfer.stats.regression import ROUNDING

logger = logging.getLogger(__name__)


Neighbours = TypeVar("Neighbours")


class Method(Protocol[Neighbours]):
    """Computes a gene's shifts, or raises `UnscorableError` if the gene has none."""

    name: str
    samples: list[str]

    def neighbours(self, p_gene: PGene) -> Neighbours:
        """Find the gene's regulators and targets, without using any label."""

    def shifts(
        self, p_gene: PGene, neighbours: Neighbours, models: int, rng: np.random.Generator, /
    ) -> Shifts:
        """The gene's shifts, with this many background models drawn."""

    def own_expression(self, gene: str) -> Floats:
        """The gene's expression in each sample, or NaN where it is not measured."""


def score_genes(
    method: Method[Any],
    labels: pd.DataFrame,
    settings: ShiftSettings,
    confounders: Confounders | None = None,
    calls: pd.DataFrame | None = None,
    mutations: pd.DataFrame | None = None,
) -> ShiftTables:
    """Score the genes that the settings name, or else all that are mutated often enough.

    confounders: of the method's samples, to which each gene adds the burden of all others.
        Without them nothing is held fixed, and every sample is a case of its own.
    calls: the labels that the burden is counted in, if `with_p_genes` has changed them.
    mutations: `Cohort.mutations`, for each gene's spectrum.
    """
    genes, samples = settings.genes, pd.Index(method.samples)
    genotypes = genotypes_of(labels, samples)
    if genotypes.labels.empty:
        raise InputError(
            "No tumour has a mutated gene. Give a MAF (--mutations) or labels (--labels)."
        )
    if genes is None:
        genes = genotypes.mutated_genes(settings.min_mutants)
    if not len(genes):
        raise InputError(
            f"There is no gene to score. Name genes with {settings.min_mutants} or more mutants."
        )
    units = np.arange(len(samples))
    shared = confounders or Confounders([], np.ones((len(units), 1)), units, units)
    names = dict.fromkeys(shared.names)
    rows: dict[str, dict[str, Any]] = {}
    details: dict[str, dict[str, pd.DataFrame]] = {}
    calls = labels if calls is None else calls
    by_gene = {} if mutations is None else mutations.groupby("gene").indices
    p_genes = dict.fromkeys(map(PGene.parse, genes))
    for p_gene in with_progress(p_genes, len(p_genes), "Scoring genes"):
        gene, members = p_gene.name, p_gene.genes
        status = genotypes.status(gene)
        cases = cases_of(status, shared.units)
        sizes: dict[str, Any] = {"mutants": cases.mutants, "wild_types": cases.wild_types}
        if mutations is not None:
            own = mutations.iloc[[row for name in members for row in by_gene.get(name, ())]]
            sizes |= _spectrum(own[own["sample"].isin(samples[status == MUTANT])], len(members) > 1)
        try:
            _check_groups(cases.mutants, cases.wild_types, settings.min_mutants)
            neighbours = method.neighbours(p_gene)
            held = shared
            if confounders:
                held = with_burden(shared, calls, method.samples, gene, *members)
            names |= dict.fromkeys(held.names)
            comparison = _compared(status, held, settings.min_mutants)
            rng = generator_of(gene, settings.seed)
            shifts = method.shifts(p_gene, neighbours, settings.backgrounds, rng)
            statistics, background, z_scores = separate(shifts, comparison, settings, rng)
            columns = np.column_stack([*shifts[:3], z_scores])
            scores = adjusted(
                pd.DataFrame(columns, samples, COLUMNS["scores"][1:]), status, held.design
            )
            details[gene] = shifts.tables | {
                "scores": scores.assign(status=status)[COLUMNS["scores"]],
                "background": pd.DataFrame(
                    {"m_separation": background}, 1 + np.arange(len(background))
                ),
            }
            transcript = method.own_expression(members[0] if len(members) == 1 else gene_of(gene))
            statistics["by_own_expression"] = _separation(transcript, status, held)
        except UnscorableError as reason:
            statistics = {"reason": str(reason)}
        rows[gene] = sizes | statistics
    if unscored := [gene for gene in rows if gene not in details]:
        logger.warning("%s cannot be scored; shift.tsv gives the reason.", examples(unscored))
    others = {name: _stacked(name, details) for name in COLUMNS if name != "shift"}
    repeated = len(units) - len(np.unique(shared.units))
    return ShiftTables(
        _summary(rows, method.name),
        **others,
        held_fixed=list(names),
        repeated_samples=repeated,
        method=method.name,
    )


def _spectrum(mutations: pd.DataFrame, is_group: bool) -> dict[str, Any]:
    """Summarise one P-gene's mutations. A hotspot must recur, and a group's names its gene."""
    mutations = mutations[mutations["class"] != ""]
    if mutations.empty:
        return {}
    whole = mutation_spectrum(mutations.assign(gene=""), "")
    spectra = {gene: mutation_spectrum(mutations, gene) for gene in sorted(set(mutations["gene"]))}
    carriers = {gene: round(one.hotspot_share * one.mutants) for gene, one in spectra.items()}
    gene = max(carriers, key=carriers.__getitem__)
    hotspot = spectra[gene].hotspot if carriers[gene] > 1 else ""
    return {
        "truncating_share": whole.truncating_share,
        "hotspot": f"{gene}:{hotspot}" if is_group and hotspot else hotspot,
        "hotspot_share": carriers[gene] / whole.mutants if hotspot else 0.0,
    }


def _check_groups(mutants: int, wild_types: int, least: int) -> None:
    for size, group in ((mutants, "mutants"), (wild_types, "sequenced wild types")):
        if size < least:
            raise UnscorableError(f"{size} {group}; {least} are needed")


def _compared(status: NDArray[np.str_], held: Confounders, least: int) -> Comparison:
    """Set up the comparison, if the confounders leave the worth of `least` cases per group."""
    comparison = held_fixed(cases_of(status, held.units), held)
    if held.names and comparison.information < least / 2 - ROUNDING:
        raise UnscorableError(
            f"confounded: too few mutants have wild types that are alike in {', '.join(held.names)}"
        )
    return comparison


def _separation(scores: Floats, status: NDArray[np.str_], held: Confounders) -> float:
    """The m-separation of the samples that have a score, or NaN if a group has under two."""
    cases = cases_of(np.where(np.isnan(scores), UNKNOWN, status), held.units)
    if min(cases.mutants, cases.wild_types) >= 2:
        cases = held_fixed(cases, held)
    if min(cases.mutants, cases.wild_types) < 2:
        return np.nan
    return float(cases.separation(np.nan_to_num(scores)))


def _summary(rows: dict[str, dict[str, Any]], method: str) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="gene"))
    table = table.reindex(columns=COLUMNS["shift"])
    scored = table["p_value"].notna()
    q_values = benjamini_hochberg(table[["p_value"]][scored].to_numpy(float))
    table.loc[scored, "q_value"] = q_values[:, 0]
    calls = make_calls(table, method)
    table["call"] = calls["call"]
    table["reason"] = table["reason"].astype(object).where(~scored, calls["reason"])
    for name in ("hotspot", "reversed_members"):
        table[name] = table[name].astype(object).where(table[name].notna(), "")
    table = table.astype({"regulators": "Int64", "targets": "Int64"})
    return table.sort_values("m_separation", kind="stable")


def _stacked(name: str, details: dict[str, dict[str, pd.DataFrame]]) -> pd.DataFrame:
    index, columns = list(ShiftResult.parts()[name].index), COLUMNS[name]  # type: ignore[attr-defined]
    parts = {gene: tables[name] for gene, tables in details.items() if name in tables}
    if not parts:
        return pd.DataFrame(columns=[*index, *columns]).set_index(index)
    return pd.concat(parts).rename_axis(index)
