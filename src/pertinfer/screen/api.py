"""A screen's analysis from Python."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pertinfer.data.inputs import as_source
from pertinfer.data.types import DeclaredScale
from pertinfer.io.frames import inputs_of
from pertinfer.preprocess.stages import Stages
from pertinfer.screen.analysis import analyse
from pertinfer.screen.result import Result
from pertinfer.settings import SEED, Contrast, ScreenSettings, Side

if TYPE_CHECKING:
    from pertinfer.data.inputs import TableLike
    from pertinfer.io.frames import Expression, Labels


def fit(
    expression: "Expression",
    labels: "Labels | None" = None,
    *,
    guides: "Expression | None" = None,
    guide_targets: "TableLike | None" = None,
    controls: Sequence[str] = (),
    layer: str | None = None,
    scale: DeclaredScale | None = None,
    samples: "TableLike | None" = None,
    batch_column: str | None = None,
    adjust_for: Sequence[str] = (),
    subset: Mapping[str, Any] | None = None,
    gene_map: "TableLike | None" = None,
    symbols: "TableLike | None" = None,
    contrast: Contrast = ScreenSettings.contrast,
    pairs: "TableLike | None" = None,
    positions: "TableLike | None" = None,
    distance: int = ScreenSettings.distance,
    side: Side = ScreenSettings.side,
    condition: str | None = None,
    state: str | None = None,
    library: "TableLike | None" = None,
    per_guide: bool = False,
    keep_broken: bool = False,
    regulons: "TableLike | None" = None,
    footprints: "TableLike | None" = None,
    seed: int = SEED,
    threads: int = 1,
) -> Result:
    """Find which guides worked, which cells responded, and which genes changed.

    Parameters
    ----------
    expression
        Counts: an AnnData, genes by cells, or a file.
    labels, guides, guide_targets, controls
        As in `nempi.fit`.
    layer, scale, samples, batch_column, adjust_for, subset, gene_map, symbols
        As in `nempi.fit`.
    contrast
        `controls`, or `others` for the cells without a target. By default the latter if cells have
        many guides each, or if there are under 20 controls.
    pairs
        Test only these: a table of `gene`, the target, and `e_gene`.
    positions, distance
        Or test the genes that start within `distance` bases of each target. `positions` has the
        targets' `name`, `chrom`, `start` and `end`, and `gene_map` has those of the genes.
    side
        `both`, `down` or `up`: the direction in which pairs are tested.
    condition
        A column such as a treatment. Effects are tested in each of its groups, and between them.
    state
        A column of cell states. Their shares are tested, and effects are those within states.
    library
        A table of `guide` and `count` before the screen, to find the targets with too few cells.
    per_guide
        Whether each guide's effects are kept too.
    keep_broken
        Whether cells of poor quality stay in the analysis.
    regulons, footprints
        As in `activity.fit`. Without them, no activities are computed.
    seed
        The seed of the folds, and of the samples of cells.
    threads
        Their number never changes a result.

    Returns
    -------
    Tables such as `targets`, `effects` and `cells`.

    Examples
    --------
    >>> fit(screen).targets.loc["simIDLE", "share_responding"].item()
    0.0
    """
    inputs = inputs_of(
        expression=expression,
        labels=labels,
        guides=guides,
        guide_targets=guide_targets,
        controls=controls,
        layer=layer,
        scale=scale,
        samples=samples,
        batch_column=batch_column,
        adjust_for=adjust_for,
        subset=subset,
        gene_map=gene_map,
        symbols=symbols,
    )
    settings = ScreenSettings(
        contrast=contrast,
        regulons=as_source(regulons, "regulons"),
        footprints=as_source(footprints, "footprints"),
        seed=seed,
        pairs=as_source(pairs, "pairs"),
        positions=as_source(positions, "positions"),
        distance=distance,
        side=side,
        condition=condition,
        state=state,
        library=as_source(library, "library"),
        per_guide=per_guide,
        keep_broken=keep_broken,
    )
    return analyse(Stages(inputs, threads), settings)
