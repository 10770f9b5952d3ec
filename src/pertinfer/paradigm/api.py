"""PARADIGM and PARADIGM-SHIFT from Python. Every call that takes the data types stands here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pertinfer.data.inputs import Inputs, as_source
from pertinfer.data.types import Assay, CopyNumberKind, DeclaredScale, GenomeBuild, MutationRule
from pertinfer.errors import InputError
from pertinfer.io.frames import inputs_of
from pertinfer.io.screens.annotations import as_fitted
from pertinfer.paradigm.activities import ParadigmModel
from pertinfer.paradigm.fitting import apply_model, fit_pathways
from pertinfer.paradigm.reading import Collection, Pathways, given_data_types
from pertinfer.paradigm.result import OF_NULLS, Fitted
from pertinfer.paradigm.shifts.fitting import collection_for, fit_shifts
from pertinfer.paradigm.shifts.result import ShiftResult
from pertinfer.preprocess.stages import Stages
from pertinfer.results.folder import read_record
from pertinfer.results.record import Facts, read_settings
from pertinfer.results.store import load_model
from pertinfer.settings import (
    SEED,
    AssociationSettings,
    Centre,
    EvidenceSettings,
    ParadigmSettings,
    Recipe,
    ShiftSettings,
)

if TYPE_CHECKING:
    from pertinfer.data.inputs import TableLike
    from pertinfer.io.frames import Expression, Labels


def fit(
    pathways: Pathways,
    expression: "Expression",
    copy_number: "TableLike | None" = None,
    *,
    methylation: "TableLike | None" = None,
    protein: "TableLike | None" = None,
    labels: "Labels | None" = None,
    layer: str | None = None,
    scale: DeclaredScale | None = None,
    copy_number_kind: CopyNumberKind | None = None,
    genome_build: GenomeBuild | None = None,
    samples: "TableLike | None" = None,
    batch_column: str | None = None,
    subset: Mapping[str, Any] | None = None,
    probe_map: "TableLike | None" = None,
    gene_map: "TableLike | None" = None,
    symbols: "TableLike | None" = None,
    assay: Assay | None = None,
    discrete: bool = False,
    mutations: "TableLike | Sequence[TableLike]" = (),
    min_callers: int = Inputs.min_callers,
    mutation_rule: MutationRule = Inputs.mutation_rule,
    clinical: "TableLike | Sequence[TableLike]" = (),
    adjust_for: Sequence[str] = (),
    genes: Sequence[str] | None = None,
    associate: Sequence[str] = (),
    survival: Sequence[str] | None = None,
    data_types: Sequence[str] | None = None,
    centre: Centre = EvidenceSettings.centre,
    recipe: Recipe = EvidenceSettings.recipe,
    params: "TableLike | None" = None,
    nulls: int = ParadigmSettings.nulls,
    tolerance: float = ParadigmSettings.tolerance,
    max_iterations: int = ParadigmSettings.max_iterations,
    seed: int = SEED,
    threads: int = 1,
) -> "Result":
    """Infer the activity of every pathway entity in each sample that is not a control.

    Every table may be a DataFrame or the path of a file, and all are matched by name.

    Parameters
    ----------
    pathways
        A file, folder or zip of pathways, or a list of them; see docs/pathways.md.
    expression
        An AnnData, or genes by samples.
    copy_number, methylation, protein
        Further evidence, genes by samples.
    labels
        As in `nempi.fit`. The activities depend only on which samples are `control`.
    layer
        The AnnData's layer to read in place of `X`.
    scale
        The scale of the expression. Non-negative integers need none.
    genome_build
        That of copy-number segments, and of the gene map that places genes in them.
    copy_number_kind
        Needed only where the values leave it open.
    samples, batch_column, subset, probe_map, gene_map, symbols
        As in `nempi.fit`.
    assay
        What the samples are. By default they are bulk.
    discrete
        Every matrix already holds -1, 0 and 1.
    mutations, min_callers, mutation_rule, clinical, adjust_for
        As in `nempi.fit`. They serve the `associations` alone.
    genes, associate, survival
        The lesions, columns and outcome to compare the pathways with, as in `activity.fit`.
    data_types
        The evidence to use. By default, copy number and whatever is given as an argument.
    centre
        What expression is compared with.
    recipe
        How evidence is cut into states; `paper` is for reproduction.
    params
        Observation tables to use without EM.
    nulls
        Null samples of each kind, for p-values. Each costs as much as a patient; 0 skips them.
    tolerance, max_iterations
        EM stops at this relative gain, or after so many iterations.
    seed
        The seed of every random draw.
    threads
        Their number never changes a result.

    Returns
    -------
    The activities `ipa`, and their summaries `pathways` and `pathway_by_sample`.

    Examples
    --------
    >>> result = paradigm.fit(pathways, counts, nulls=100)
    >>> result.ipa.index.names
    FrozenList(['pathway', 'entity'])
    """
    inputs = inputs_of(
        expression=expression,
        copy_number=copy_number,
        methylation=methylation,
        protein=protein,
        labels=labels,
        layer=layer,
        scale=scale,
        copy_number_kind=copy_number_kind,
        genome_build=genome_build,
        samples=samples,
        batch_column=batch_column,
        subset=subset,
        probe_map=probe_map,
        gene_map=gene_map,
        symbols=symbols,
        assay=assay,
        discrete=discrete,
        mutations=mutations,
        min_callers=min_callers,
        mutation_rule=mutation_rule,
        clinical=clinical,
        adjust_for=adjust_for,
    )
    evidence = EvidenceSettings(centre, recipe, data_types or given_data_types(inputs))
    settings = ParadigmSettings(as_source(params, "params"), nulls, tolerance, max_iterations, seed)
    stages, asked = Stages(inputs, threads), AssociationSettings(genes, associate, survival)
    fitted = fit_pathways(Collection.of(pathways), stages, evidence, settings, asked)
    return Result(**vars(fitted))


def predict(
    model: "Result | ParadigmModel | str | PathLike[str]",
    expression: "Expression",
    copy_number: "TableLike | None" = None,
    *,
    methylation: "TableLike | None" = None,
    protein: "TableLike | None" = None,
    labels: "Labels | None" = None,
    layer: str | None = None,
    scale: DeclaredScale | None = None,
    copy_number_kind: CopyNumberKind | None = None,
    genome_build: GenomeBuild | None = None,
    samples: "TableLike | None" = None,
    batch_column: str | None = None,
    subset: Mapping[str, Any] | None = None,
    probe_map: "TableLike | None" = None,
    gene_map: "TableLike | None" = None,
    symbols: "TableLike | None" = None,
    threads: int = 1,
) -> "Result":
    """Apply a fit, with its preprocessing, to new patients, even one.

    Parameters
    ----------
    model
        A result, its `model`, or its folder. `result.predict` needs none.
    expression
        An AnnData, or genes by samples.
    copy_number, methylation, protein
        Any of the fitted data types may be left out.
    scale
        The scale of the expression. By default, that of the fit. Data on another scale or
        platform are adjusted or refused; see docs/new_samples.md.
    layer, batch_column
        By default those of the fitted result or folder, if the new AnnData has them.
    labels, copy_number_kind, genome_build, samples, subset, probe_map, gene_map, symbols
        As in `fit`.
    threads
        Their number never changes a result.

    Returns
    -------
    The new patients' activities, without p-values.

    Examples
    --------
    >>> result = paradigm.fit(pathways, counts, nulls=0)
    >>> result.predict(counts.iloc[:, :1]).ipa.shape[1]
    1
    """
    stored, settings = _model_and_settings(model)
    inputs = inputs_of(
        expression=expression,
        copy_number=copy_number,
        methylation=methylation,
        protein=protein,
        labels=labels,
        layer=layer,
        scale=scale,
        copy_number_kind=copy_number_kind,
        genome_build=genome_build,
        samples=samples,
        batch_column=batch_column,
        subset=subset,
        probe_map=probe_map,
        gene_map=gene_map,
        symbols=symbols,
    )
    return Result(**vars(apply_model(stored, Stages(as_fitted(inputs, settings), threads))))


def _model_and_settings(given: object) -> tuple[ParadigmModel, Facts]:
    if isinstance(given, str | PathLike):
        return load_model(Path(given, "model"), ParadigmModel), read_settings(Path(given))
    if isinstance(given, Result):
        return given.model, given.run.settings
    if isinstance(given, ParadigmModel):
        return given, {}
    raise InputError("model: give a result of paradigm.fit, its model, or its folder.")


@dataclass(frozen=True, repr=False, eq=False)
class Result(Fitted):
    """A fitted PARADIGM.

    Attributes
    ----------
    ipa
        The activities, by pathway and entity, with a column per sample.
    pathways
        A row per pathway, in the order of the ranking.
    pathway_by_sample
        Each pathway's score, direction, p-value and q-value in each sample.
    significance
        The p-values and q-values of single activities, or None without null samples.
    params, evidence, trace
        The observation tables; the cuts and the share of each state; EM's progress.
    associations
        A row per lesion, clinical column or outcome and pathway; None if none was asked for.
    """

    predict = predict


def shift(
    pathways: Pathways | None,
    expression: "Expression",
    copy_number: "TableLike | None" = None,
    *,
    regulons: "TableLike | None" = None,
    genes: Sequence[str] | None = None,
    methylation: "TableLike | None" = None,
    protein: "TableLike | None" = None,
    labels: "Labels | None" = None,
    layer: str | None = None,
    scale: DeclaredScale | None = None,
    copy_number_kind: CopyNumberKind | None = None,
    genome_build: GenomeBuild | None = None,
    samples: "TableLike | None" = None,
    batch_column: str | None = None,
    subset: Mapping[str, Any] | None = None,
    probe_map: "TableLike | None" = None,
    gene_map: "TableLike | None" = None,
    symbols: "TableLike | None" = None,
    assay: Assay | None = None,
    discrete: bool = False,
    mutations: "TableLike | Sequence[TableLike]" = (),
    min_callers: int = Inputs.min_callers,
    mutation_rule: MutationRule = Inputs.mutation_rule,
    clinical: "TableLike | Sequence[TableLike]" = (),
    adjust_for: Sequence[str] = (),
    data_types: Sequence[str] | None = None,
    centre: Centre = EvidenceSettings.centre,
    recipe: Recipe = EvidenceSettings.recipe,
    params: "TableLike | None" = None,
    backgrounds: int = ShiftSettings.backgrounds,
    permutations: int = ShiftSettings.permutations,
    min_mutants: int = ShiftSettings.min_mutants,
    seed: int = SEED,
    threads: int = 1,
) -> ShiftResult:
    """Call the mutations of each gene a loss or a gain of function.

    Parameters
    ----------
    pathways
        As in `fit`. All of them are merged into one network. With `regulons` that is the
        signalling network; None then stands for none, and "omnipath" downloads OmniPath's.
    expression, copy_number
        As in `fit`, like every argument that is not listed here.
    regulons
        As in `activity.fit`. With them, shifts are read from regulators' activities.
    genes
        The genes to score. By default, all that are mutated often enough.
    labels, mutations, min_callers, mutation_rule
        Which tumours are mutant, as in `nempi.fit`.
    clinical, adjust_for
        Further tables, and the columns to hold fixed beside the batch, as in `nempi.fit`.
    backgrounds
        Background models per gene.
    permutations
        Shuffles of the labels per gene.
    min_mutants
        The fewest mutants of a gene that is scored.

    Returns
    -------
    The calls `shift`, each sample's `scores`, and what was `held_fixed`.

    Examples
    --------
    >>> result = paradigm.shift(pathways, counts, mutations=maf, genes="simGUARD", backgrounds=99)
    >>> result.shift.loc["simGUARD", "call"]
    'loss'
    """
    inputs = inputs_of(
        expression=expression,
        copy_number=copy_number,
        methylation=methylation,
        protein=protein,
        labels=labels,
        layer=layer,
        scale=scale,
        copy_number_kind=copy_number_kind,
        genome_build=genome_build,
        samples=samples,
        batch_column=batch_column,
        subset=subset,
        probe_map=probe_map,
        gene_map=gene_map,
        symbols=symbols,
        assay=assay,
        discrete=discrete,
        mutations=mutations,
        min_callers=min_callers,
        mutation_rule=mutation_rule,
        clinical=clinical,
        adjust_for=adjust_for,
    )
    evidence = EvidenceSettings(centre, recipe, data_types or given_data_types(inputs))
    settings = ShiftSettings(
        genes,
        backgrounds,
        permutations,
        min_mutants,
        as_source(params, "params"),
        seed,
        regulons=as_source(regulons, "regulons"),
    )
    collection = collection_for(pathways, settings)
    return fit_shifts(collection, Stages(inputs, threads), evidence, settings)


def load(folder: str | PathLike[str], *, significance: bool = True) -> Result | ShiftResult:
    """Read what `save`, the commands `paradigm`, `predict` and `shift`, or the workflow wrote.

    Parameters
    ----------
    folder
        The folder with `run.json`.
    significance
        False leaves out the p-values of single activities, which are three times their size.

    Returns
    -------
    The result of `fit`, `predict` or `shift`.

    Examples
    --------
    >>> paradigm.fit(pathways, counts, nulls=0).save("activities")
    >>> paradigm.load("activities").significance is None
    True
    """
    if read_record(Path(folder))["kind"] == ShiftResult.METHOD:
        return ShiftResult.read(folder)
    return Result.read(folder, () if significance else OF_NULLS)
