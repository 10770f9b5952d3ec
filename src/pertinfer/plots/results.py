"""The figures of results, as the workflow, the report and Python users get them."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from matplotlib.figure import Figure

from pertinfer.errors import InputError, check_choice
from pertinfer.plots.screen_designs import OF_TABLES
from pertinfer.plots.screens import OF_TARGETS, OF_THE_WHOLE
from pertinfer.plots.shift_figures import gene_plots, ranking_plot
from pertinfer.plots.style import Plot, save_plots
from pertinfer.results.interface import BaseResult, find_name
from pertinfer.results.kinds import registered

if TYPE_CHECKING:
    from pertinfer import activity, nempi, paradigm, screen

Stem = str | PathLike[str] | None


def figures_of(result: BaseResult) -> dict[str, Plot]:
    """Every figure of any result, by its name. None is drawn yet."""
    return registered(result.kind, "figures")(result)


def save_figures(result: BaseResult, folder: str | PathLike[str]) -> None:
    """Draw all figures of any result, as a command's `--figures` does.

    Parameters
    ----------
    result
        A fit or a prediction of any method.
    folder
        Each figure is written there as .pdf and .png, beside the table that it is drawn from.

    Examples
    --------
    >>> plots.save_figures(nempi.fit(expression=screen), "figures")
    """
    save_plots(figures_of(result), Path(folder))


def plot_gamma(result: "nempi.Result", *, save: Stem = None) -> Figure:
    """Draw each sample's probabilities of direct perturbation, with its labels.

    Parameters
    ----------
    result
        A NEMπ fit.
    save
        A path without its ending. The figure is written there as .pdf and .png, beside the
        table that it is drawn from.

    Returns
    -------
    A Matplotlib figure, which a notebook shows.

    Examples
    --------
    >>> figure = plots.plot_gamma(nempi.fit(expression=screen), save="gamma")
    """
    return _shown(figures_of(result)["gamma"], save)


def plot_network(result: "nempi.Result", *, save: Stem = None) -> Figure:
    """Draw the network of the P-genes, ancestors above their descendants.

    Parameters
    ----------
    result, save
        As in `plot_gamma`.

    Examples
    --------
    >>> figure = plots.plot_network(nempi.fit(expression=screen))
    """
    return _shown(figures_of(result)["network"], save)


def plot_convergence(result: "nempi.Result", *, save: Stem = None) -> Figure:
    """Draw how a fit settled, iteration by iteration.

    Parameters
    ----------
    result, save
        As in `plot_gamma`.

    Examples
    --------
    >>> figure = plots.plot_convergence(nempi.fit(expression=screen))
    """
    return _shown(figures_of(result)["convergence"], save)


def plot_ipa(result: "paradigm.Result", *, save: Stem = None) -> Figure:
    """Draw the most variable pathway activities as a heat map.

    Parameters
    ----------
    result
        A PARADIGM fit or prediction.
    save
        As in `plot_gamma`.

    Examples
    --------
    >>> figure = plots.plot_ipa(paradigm.fit(pathways, counts, nulls=0))
    """
    return _shown(figures_of(result)["ipa"], save)


def plot_shift(
    result: "paradigm.ShiftResult",
    gene: str | None = None,
    kind: Literal["tracks", "separation", "circlemap"] = "tracks",
    *,
    save: Stem = None,
) -> Figure:
    """Draw the ranking of all genes by PARADIGM-SHIFT, or the evidence for one.

    Parameters
    ----------
    result
        What `paradigm.shift` returned.
    gene
        A scored gene. Without one, the ranking is drawn.
    kind
        The gene's scores per sample, the separation of its mutants, or its CircleMap.
    save
        As in `plot_gamma`.

    Examples
    --------
    >>> result = paradigm.shift(pathways, counts, mutations=maf, genes="simGUARD", backgrounds=99)
    >>> figure = plots.plot_shift(result, "simGUARD", "circlemap")
    """
    check_choice("kind", kind, ("tracks", "separation", "circlemap"))
    if gene is not None and gene not in result.shift.index:
        raise InputError(f"The result has no gene {gene!r}. Name it in `genes` to score it.")
    return _shown(ranking_plot(result) if gene is None else gene_plots(result, gene)[kind], save)


def plot_screen(
    result: "screen.Result",
    kind: str = "effects",
    target: str | None = None,
    *,
    save: Stem = None,
) -> Figure:
    """Draw what a screen's targets did, or the check of its p-values.

    Parameters
    ----------
    result
        What `screen.fit` returned.
    kind
        The clustered map of `effects`, the `knock_down` per guide, a `volcano` per target, the
        cells' `responses`, the `calibration` on control guides, or the cells' `quality`. If the
        result has them, also its `pairs`, `interactions` or `states`.
    target
        For `knock_down`, `volcano` and `responses`: this one alone, in place of the strongest.
    save
        As in `plot_gamma`.

    Examples
    --------
    >>> from pertinfer.screen import fit
    >>> figure = plots.plot_screen(fit(screen), "volcano", "simIDLE")
    """
    own = {name: table for name in OF_TABLES if (table := getattr(result, name)) is not None}
    check_choice("kind", kind, (*OF_THE_WHOLE, *OF_TARGETS, *own))
    if kind not in OF_TARGETS:
        if target is not None:
            raise InputError(f"{kind!r} is of the whole screen. For one target, draw 'volcano'.")
        plot = OF_TABLES[kind](result, own[kind]) if kind in own else OF_THE_WHOLE[kind](result)
        return _shown(plot, save)
    if target is not None:
        find_name(target, result.targets.index, "target")
    return _shown(OF_TARGETS[kind](result, target), save)


def plot_activities(result: "activity.Result", *, save: Stem = None) -> Figure:
    """Draw the pathways and the most supported and variable regulators as a heat map.

    Parameters
    ----------
    result
        What `activity.fit` or its `predict` returned.
    save
        As in `plot_gamma`.

    Examples
    --------
    >>> figure = plots.plot_activities(activity.fit(counts, regulons=regulons))
    """
    return _shown(figures_of(result)["activities"], save)


def plot_associations(result: "activity.Result", *, save: Stem = None) -> Figure:
    """Draw the activities that differ most with each lesion, clinical column and outcome.

    Parameters
    ----------
    result, save
        As in `plot_activities`.

    Examples
    --------
    >>> result = activity.fit(counts, regulons=regulons, mutations=maf, genes=["simGUARD"])
    >>> figure = plots.plot_associations(result)
    """
    if result.associations is None:
        raise InputError("The fit has no associations. Give it `genes`, `associate` or `survival`.")
    return _shown(figures_of(result)["associations"], save)


def _shown(plot: Plot, stem: Stem) -> Figure:
    if stem is None:
        return plot.figure()
    path = Path(stem)
    return plot.save(path.with_suffix("") if path.suffix in (".png", ".pdf") else path)
