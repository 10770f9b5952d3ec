"""The figures of NEMπ's results."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pertinfer.data.cohort import Cohort
from pertinfer.nempi.accuracy import UNTESTED
from pertinfer.plots.convergence import draw_convergence
from pertinfer.plots.heat_maps import draw_gamma, gamma_table
from pertinfer.plots.network import draw_network
from pertinfer.plots.style import Plot, describe
from pertinfer.preprocess.reference import by_name

if TYPE_CHECKING:
    from pertinfer.nempi.result import Prediction, Result

_FAINTEST_EDGE = 0.01  # an edge of φ is drawn however improbable it is by itself
_MOST_P_GENES, _MOST_VALUES = 100, 1_000_000  # that a figure shows


def nempi_plots(result: "Result") -> dict[str, Plot]:
    cohort, samples = result.run.samples, result.gamma.shape[1]
    adjusted = describe(cohort, samples, result.held_fixed)
    nodes, of_nodes = _first_genes((result.phi | result.phi.T).sum(), "most connected")
    network = (result.phi * result.edges.clip(lower=_FAINTEST_EDGE)).iloc[nodes, nodes]
    data = describe(cohort, samples)
    return {
        "gamma": _gamma_plot(result.gamma, cohort, result.accuracy),
        "network": Plot(draw_network, network, f"Network of the P-genes (φ){of_nodes}", adjusted),
        "convergence": Plot(draw_convergence, result.trace, "Convergence of NEMπ", data),
    }


def prediction_plots(result: "Prediction") -> dict[str, Plot]:
    """Nothing is tested in new samples."""
    accuracy = pd.DataFrame({"has_effects": UNTESTED, "trust": UNTESTED}, result.gamma.index)
    return {"gamma": _gamma_plot(result.gamma, result.run.samples, accuracy)}


def _gamma_plot(gamma: pd.DataFrame, cohort: Cohort, accuracy: pd.DataFrame) -> Plot:
    # Without cross-validation, the test of effects ranks the genes.
    measures = accuracy.reindex(columns=["average_precision", "effects_p_value"])
    clearness = measures["average_precision"].fillna(-measures["effects_p_value"])
    genes, of_genes = _first_genes(clearness.reindex(gamma.index), "clearest")
    cells = np.sort(by_name(gamma.columns, _MOST_VALUES // len(genes)))
    of_genes += f", in {len(cells):,} {cohort.unit}" * (len(cells) < gamma.shape[1])
    table = gamma_table(gamma.iloc[genes, cells].rename(columns=str), cohort.labels)
    table = table.join(accuracy[["has_effects", "trust"]], on="gene")
    data = describe(cohort, gamma.shape[1])
    return Plot(draw_gamma, table, f"Direct perturbations (Γ){of_genes}", data)


def _first_genes(merits: pd.Series, kind: str) -> tuple[np.ndarray, str]:
    """The places of the P-genes to show, and what the title says if they are not all."""
    places = np.sort(np.argsort(-merits.to_numpy(float), kind="stable")[:_MOST_P_GENES])
    return places, f": the {len(places)} {kind} of {len(merits):,}" * (len(places) < len(merits))
