"""NEMπ from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import pandas as pd

from pertinfer.data.inputs import Inputs, as_source
from pertinfer.data.types import (
    LESIONS,
    Assay,
    CopyNumberKind,
    DeclaredScale,
    GenomeBuild,
    MutationRule,
)
from pertinfer.errors import check_count
from pertinfer.io.frames import inputs_of
from pertinfer.nempi.analysis import analyse
from pertinfer.nempi.estimate import Nem
from pertinfer.nempi.inputs import align_gamma
from pertinfer.nempi.paper.estimator import estimate_nem
from pertinfer.nempi.result import Result
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import SEED, Method, NempiSettings, Recipe, Search

if TYPE_CHECKING:
    from pertinfer.data.inputs import TableLike
    from pertinfer.io.frames import Expression, Labels


def fit(
    log_odds: "TableLike | None" = None,
    labels: "Labels | None" = None,
    *,
    expression: "Expression | None" = None,
    mutations: "TableLike | Sequence[TableLike]" = (),
    genes: Sequence[str] | None = None,
    layer: str | None = None,
    scale: DeclaredScale | None = None,
    assay: Assay | None = None,
    samples: "TableLike | None" = None,
    batch_column: str | None = None,
    clinical: "TableLike | Sequence[TableLike]" = (),
    adjust_for: Sequence[str] = (),
    guides: "Expression | None" = None,
    guide_targets: "TableLike | None" = None,
    controls: Sequence[str] = (),
    subset: Mapping[str, Any] | None = None,
    copy_number: "TableLike | None" = None,
    copy_number_kind: CopyNumberKind | None = None,
    genome_build: GenomeBuild | None = None,
    methylation: "TableLike | None" = None,
    probe_map: "TableLike | None" = None,
    gene_map: "TableLike | None" = None,
    symbols: "TableLike | None" = None,
    min_callers: int = Inputs.min_callers,
    mutation_rule: MutationRule = Inputs.mutation_rule,
    label_sources: Sequence[str] | None = None,
    method: Method = NempiSettings.method,
    recipe: Recipe = NempiSettings.recipe,
    network: "TableLike | None" = None,
    search: Search = NempiSettings.search,
    fixed_labels: bool = NempiSettings.fixed_labels,
    tolerance: float = NempiSettings.tolerance,
    max_iterations: int = NempiSettings.max_iterations,
    bootstrap: int = NempiSettings.bootstrap,
    chains: int = NempiSettings.chains,
    sweeps: int = NempiSettings.sweeps,
    hidden: int | None = NempiSettings.hidden,
    seed: int = SEED,
    threads: int = 1,
) -> Result:
    """Infer which genes are perturbed in each sample, from the labels of some.

    Every table may be a DataFrame or the path of a file, and all are matched by name.

    Parameters
    ----------
    log_odds
        E-genes by samples, base 2; NaN is no evidence. Give these or `expression`.
    labels
        The name of a column of `expression.obs`; a table with `sample`, `gene` and optionally
        `weight`; a MAF; or a 0/1 matrix of samples and genes. By default, `obs["perturbation"]`.
    expression
        An AnnData, or genes by samples.
    mutations
        One or more MAFs.
    genes
        The P-genes. By default, every gene that labels a sample.
    layer
        The AnnData's layer to read in place of `X`.
    scale
        The scale of the expression. Non-negative integers need none.
    assay
        By default, an AnnData holds single cells and a DataFrame bulk samples.
    samples
        A row per sample, with its `batch`, `patient` and `depth`.
    batch_column
        The column of `obs` or `samples` that holds the batch.
    clinical
        One or more tables with a row per sample or patient.
    adjust_for
        Further columns of `obs`, `samples` or `clinical` to hold fixed, beside the batch.
    guides
        Each cell's guides, in the columns `cell` and `guide`; or a matrix of their counts.
    guide_targets
        Each guide's target, in the columns `guide` and `target`.
    controls
        Further names of a screen's control guides or targets, or `"none"` if it has no controls.
    subset
        Columns of `obs`, each with the value or the list of values to keep.
    copy_number, methylation
        Genes by samples. Deep changes and strong gains become further labels.
    genome_build
        That of copy-number segments, and of the gene map that places genes in them.
    copy_number_kind
        Needed only where the values leave it open.
    probe_map, gene_map, symbols
        Methylation probes to genes; ids to symbols; HGNC's table, to update old symbols.
    min_callers, mutation_rule
        When calls count as a mutation; see docs/input.md.
    label_sources
        The data types whose lesions are labels. By default, those that are given as arguments.
    method
        `posterior` runs the estimator `effects` on expression and `sampler` on log odds.
        `paper` is the published estimator.
    recipe
        The preprocessing; `paper` is for reproduction.
    network
        A 0/1 matrix, the row being upstream, to use instead of inferring one.
    search, fixed_labels, tolerance, max_iterations, bootstrap
        Options of the estimator `paper`; see docs/nempi_method.md.
    chains, sweeps, hidden
        Options of the estimator `sampler`; see docs/nempi_method.md.
    seed
        The seed of every random draw.
    threads
        Their number never changes a result.

    Returns
    -------
    The fit, with `gamma`, `omega`, `phi` and `theta`, under the samples' own names.

    See Also
    --------
    cross_validate : The same fit, and how far each gene's calls can be trusted.

    Examples
    --------
    >>> nempi.fit(expression=counts, mutations=maf, genes=["simRTK", "simGUARD"]).gamma.shape[0]
    2
    >>> nempi.fit(expression=screen, labels="perturbation").estimator
    'effects'
    """
    return _analyse(**locals(), folds=0)


def cross_validate(
    log_odds: "TableLike | None" = None,
    labels: "Labels | None" = None,
    *,
    expression: "Expression | None" = None,
    mutations: "TableLike | Sequence[TableLike]" = (),
    genes: Sequence[str] | None = None,
    folds: int = NempiSettings.folds,
    layer: str | None = None,
    scale: DeclaredScale | None = None,
    assay: Assay | None = None,
    samples: "TableLike | None" = None,
    batch_column: str | None = None,
    clinical: "TableLike | Sequence[TableLike]" = (),
    adjust_for: Sequence[str] = (),
    guides: "Expression | None" = None,
    guide_targets: "TableLike | None" = None,
    controls: Sequence[str] = (),
    subset: Mapping[str, Any] | None = None,
    copy_number: "TableLike | None" = None,
    copy_number_kind: CopyNumberKind | None = None,
    genome_build: GenomeBuild | None = None,
    methylation: "TableLike | None" = None,
    probe_map: "TableLike | None" = None,
    gene_map: "TableLike | None" = None,
    symbols: "TableLike | None" = None,
    min_callers: int = Inputs.min_callers,
    mutation_rule: MutationRule = Inputs.mutation_rule,
    label_sources: Sequence[str] | None = None,
    method: Method = NempiSettings.method,
    recipe: Recipe = NempiSettings.recipe,
    network: "TableLike | None" = None,
    search: Search = NempiSettings.search,
    fixed_labels: bool = NempiSettings.fixed_labels,
    tolerance: float = NempiSettings.tolerance,
    max_iterations: int = NempiSettings.max_iterations,
    bootstrap: int = NempiSettings.bootstrap,
    chains: int = NempiSettings.chains,
    sweeps: int = NempiSettings.sweeps,
    hidden: int | None = NempiSettings.hidden,
    seed: int = SEED,
    threads: int = 1,
) -> Result:
    """Fit as `fit` does, and refit with each part of the labels hidden, as the command does.

    Parameters
    ----------
    folds
        The number of parts. All other arguments are those of `fit`.

    Returns
    -------
    The fit, which also has `out_of_fold`, `accuracy`, `contradicted` and `suspects`.

    Examples
    --------
    >>> result = nempi.cross_validate(expression=counts, labels=labels)
    >>> result.accuracy.loc["simGUARD", "trust"]
    'good'
    """
    check_count("folds", folds, 2)
    return _analyse(**locals())


def _analyse(threads: int, network: Any, label_sources: Any, **given: Any) -> Result:
    """Sort the arguments of `fit` into inputs and settings, by their names."""
    names = {field.name for field in fields(NempiSettings)}
    inputs = inputs_of(**{name: value for name, value in given.items() if name not in names})
    settings = NempiSettings(
        network=as_source(network, "network"),
        label_sources=inputs.given(*LESIONS) if label_sources is None else label_sources,
        **{name: value for name, value in given.items() if name in names},
    )
    return analyse(Stages(inputs, threads), settings)


def fit_nem(
    log_odds: pd.DataFrame,
    gamma: pd.DataFrame,
    *,
    search: Search = NempiSettings.search,
    threads: int = 1,
) -> Nem:
    """Fit a plain nested effects model to known perturbations.

    Parameters
    ----------
    log_odds
        E-genes by samples, base 2.
    gamma
        P-genes by samples. Samples that are in only one of the two tables are ignored.
    search
        `exhaustive` takes up to four P-genes.
    threads
        Their number never changes a result.

    Returns
    -------
    The network `phi`, each E-gene's parent `theta`, and their `score`.

    Examples
    --------
    >>> from pertinfer.studies.simulate import simulate
    >>> data = simulate(4, seed=0)
    >>> nempi.fit_nem(data.log_odds, data.omega).phi.shape
    (4, 4)
    """
    check_count("threads", threads, 1)
    return estimate_nem(align_gamma(log_odds, gamma), search, threads)
