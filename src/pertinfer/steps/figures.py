"""The figures that every data set gets, from its folders of results."""

from pathlib import Path

from pertinfer.plots.style import save_plots


def draw_nempi(fitted: Path, folder: Path) -> None:
    from pertinfer.nempi import load
    from pertinfer.plots.results import nempi_plots

    save_plots(nempi_plots(load(fitted)), folder)


def draw_screen(fitted: Path, folder: Path) -> None:
    from pertinfer.plots.screens import screen_plots
    from pertinfer.screen import load

    save_plots(screen_plots(load(fitted)), folder)


def draw_activity(fitted: Path, folder: Path) -> None:
    from pertinfer.activity import load
    from pertinfer.plots.activities import activity_plots

    save_plots(activity_plots(load(fitted)), folder)


def draw_paradigm(fitted: Path, folder: Path) -> None:
    from pertinfer.paradigm import Result, load
    from pertinfer.plots.results import ipa_plot

    result = load(fitted, significance=False)
    assert isinstance(result, Result)
    ipa_plot(result).save(folder / "ipa")
