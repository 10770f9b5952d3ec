"""A cohort's drivers from Python."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pertinfer.data.inputs import Inputs, as_source
from pertinfer.data.types import CopyNumberKind, DeclaredScale, GenomeBuild, MutationRule
from pertinfer.drivers.analysis import analyse
from pertinfer.drivers.result import Result
from pertinfer.io.frames import inputs_of
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import SEED, ActivitySettings, DriverSettings

if TYPE_CHECKING:
    from pertinfer.data.inputs import TableLike
    from pertinfer.io.frames import Expression, Labels
    from pertinfer.paradigm.reading import Pathways


def fit(
    expression: "Expression",
    mutations: "TableLike | Sequence[TableLike]" = (),
    copy_number: "TableLike | None" = None,
    *,
    genes: Sequence[str] | None = None,
    methylation: "TableLike | None" = None,
    regulons: "TableLike | None" = None,
    footprints: "TableLike | None" = None,
    pathways: "Pathways | None" = None,
    survival: Sequence[str] | None = None,
    labels: "Labels | None" = None,
    layer: str | None = None,
    scale: DeclaredScale | None = None,
    copy_number_kind: CopyNumberKind | None = None,
    genome_build: GenomeBuild | None = None,
    probe_map: "TableLike | None" = None,
    samples: "TableLike | None" = None,
    clinical: "TableLike | Sequence[TableLike]" = (),
    batch_column: str | None = None,
    adjust_for: Sequence[str] = (),
    subset: Mapping[str, Any] | None = None,
    gene_map: "TableLike | None" = None,
    symbols: "TableLike | None" = None,
    min_callers: int = Inputs.min_callers,
    mutation_rule: MutationRule = Inputs.mutation_rule,
    seed: int = SEED,
    threads: int = 1,
) -> Result:
    """Judge a cohort's drivers: each gene's role, each call, what mimics them, and survival.

    Every table may be a DataFrame or the path of a file, and all are matched by name.

    Parameters
    ----------
    expression
        An AnnData, or genes by samples.
    mutations
        A MAF of all genes, since their calls are the background. A cBioPortal study has its own.
    copy_number, methylation
        Genes by samples. Their lesions are scanned too, and copy number has a say in the roles.
    genes
        As in `nempi.fit`. By default the cohort's likely drivers are chosen.
    regulons, footprints
        As in `activity.fit`, which runs if either is given.
    pathways
        As in `paradigm.shift`, which runs if these or regulons are given.
    survival
        The columns of time and event. By default overall survival, if the tables have it.
    labels
        As in `nempi.fit`, for example to mark normal tissues as controls.
    samples, clinical
        Tables by sample or patient. Their purity, age and stage are used where they have them.
    layer, scale, copy_number_kind, genome_build, probe_map, batch_column, adjust_for, subset
        As in `nempi.fit`.
    gene_map, symbols, min_callers, mutation_rule
        As in `nempi.fit`.
    seed
        The seed of the methods' folds and permutations.
    threads
        Their number never changes a result.

    Returns
    -------
    The tables `genes`, `variants`, `phenocopies`, `suspects` and `survival`.

    Examples
    --------
    >>> drivers.fit(counts, maf).genes.loc["simGUARD", "role"]
    'loss'
    """
    inputs = inputs_of(
        expression=expression,
        mutations=mutations,
        copy_number=copy_number,
        methylation=methylation,
        labels=labels,
        layer=layer,
        scale=scale,
        copy_number_kind=copy_number_kind,
        genome_build=genome_build,
        probe_map=probe_map,
        samples=samples,
        clinical=clinical,
        batch_column=batch_column,
        adjust_for=adjust_for,
        subset=subset,
        gene_map=gene_map,
        symbols=symbols,
        min_callers=min_callers,
        mutation_rule=mutation_rule,
    )
    priors = ActivitySettings(
        as_source(regulons, "regulons"), as_source(footprints, "footprints"), seed
    )
    return analyse(Stages(inputs, threads), DriverSettings(genes, survival), priors, pathways)
