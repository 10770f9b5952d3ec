"""Figures from results. Each is drawn from a table, which is saved beside it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pertinfer.plots.results import (
        plot_activities,
        plot_associations,
        plot_convergence,
        plot_gamma,
        plot_ipa,
        plot_network,
        plot_screen,
        plot_shift,
        save_figures,
    )

__all__ = [
    "plot_activities",
    "plot_associations",
    "plot_convergence",
    "plot_gamma",
    "plot_ipa",
    "plot_network",
    "plot_screen",
    "plot_shift",
    "save_figures",
]


def __getattr__(name: str) -> Any:
    """On first use, so that a job that draws one method's figures imports no other method."""
    if name in __all__:
        return getattr(importlib.import_module(f"{__name__}.results"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
