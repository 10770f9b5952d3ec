"""The look of every figure, and the one way in which a figure is saved."""

import io
import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from pertinfer.data.cohort import Cohort
from pertinfer.plots.fonts import font_families
from pertinfer.progress import with_progress
from pertinfer.results.tables import write_table

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, YELLOW, GREY = "#56B4E9", "#CC79A7", "#F0E442", "#999999"
PALETTE = (BLUE, ORANGE, GREEN, RED, SKY, PURPLE, YELLOW, GREY)
PROBABILITY_COLOURS = "Blues"
SIGNED_COLOURS = "RdBu_r"

_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # a $ in a user's name is text
    "pdf.fonttype": 42,  # journals ask for editable text
    "savefig.dpi": 200,
}
_SAVING: Any = _SETTINGS | {"figure.constrained_layout.use": False}
_NOTEBOOK_DPI = 100
TITLE_CHARACTERS_PER_INCH = 12
_PNG_COMPRESSION = 3


class Plot(NamedTuple):
    """A figure yet to be drawn from its table."""

    draw: Callable[[pd.DataFrame], Figure]
    table: pd.DataFrame
    title: str
    data: str  # names the data set and its size

    def figure(self) -> Figure:
        with _style(_SETTINGS):
            figure = self.draw(self.table)
            width = int(figure.get_figwidth() * TITLE_CHARACTERS_PER_INCH)
            lines = (textwrap.fill(line, width) for line in (self.title, self.data))
            figure.suptitle("\n".join(lines), size=10)
            figure.set_dpi(_SETTINGS["savefig.dpi"])
            FigureCanvasAgg(figure)  # its renderer keeps the texts' sizes from the layout
            if engine := figure.get_layout_engine():
                engine.execute(figure)
            # Laid out once: with any layout engine, each format would first be drawn for a trial.
            with matplotlib.rc_context({"figure.constrained_layout.use": False}):
                figure.set_layout_engine(None)
        # Without pyplot, a notebook shows a figure only through this.
        figure._repr_png_ = partial(_png, figure, _NOTEBOOK_DPI)  # type: ignore[attr-defined]
        return figure

    def save(self, stem: Path) -> Figure:
        """Write the table and the figure, as .tsv, .pdf and .png."""
        stem.parent.mkdir(parents=True, exist_ok=True)
        write_table(self.table, Path(f"{stem}.tsv"))
        figure = self.figure()
        Path(f"{stem}.png").write_bytes(_png(figure, _SETTINGS["savefig.dpi"]))
        with _style(_SAVING):
            figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
        return figure

    def png(self, most_pixels: int) -> bytes:
        """Uncompressed, for a page that encodes it in its own way."""
        figure = self.figure()
        dpi = min(_SETTINGS["savefig.dpi"], int(most_pixels / figure.get_size_inches().max()))
        return _png(figure, dpi, compression=0)


def _style(settings: Any) -> AbstractContextManager[None]:
    return matplotlib.rc_context(settings | {"font.family": font_families()})


def _png(figure: Figure, dpi: int, compression: int = _PNG_COMPRESSION) -> bytes:
    content = io.BytesIO()
    with _style(_SAVING):
        figure.savefig(content, format="png", dpi=dpi, pil_kwargs={"compress_level": compression})
    return content.getvalue()


def save_figure(
    draw: Callable[[pd.DataFrame], Figure], table: pd.DataFrame, stem: Path, title: str, data: str
) -> None:
    Plot(draw, table, title, data).save(stem)


def describe(cohort: Cohort, samples: int | None = None, held_fixed: Sequence[str] = ()) -> str:
    """The line under a figure's title. By default it counts the samples that are not controls."""
    samples = int((~cohort.is_control).sum()) if samples is None else samples
    held = f"; held fixed: {', '.join(held_fixed)}" if held_fixed else ""
    return f"{cohort.name}: {samples:,} {'simulated ' * cohort.simulated}{cohort.unit}{held}"


def shortened(name: str, most: int = 44) -> str:
    """A name cut to fit an axis."""
    return name if len(name) <= most else name[: most - 1] + "…"


def plain_log_ticks(axes: Axes) -> None:
    """The default labels are mathematical text, which the style turns off."""
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")


def notice(text: str) -> Figure:
    """Stands in for a figure that has nothing to show."""
    figure = Figure((6, 1.6))
    axes = figure.subplots()
    axes.set_axis_off()
    axes.text(0.5, 0.5, text, ha="center")
    return figure


def save_plots(plots: Mapping[str, Plot], folder: Path) -> None:
    for name, plot in with_progress(plots.items(), len(plots), "Drawing figures"):
        plot.save(folder / name)
