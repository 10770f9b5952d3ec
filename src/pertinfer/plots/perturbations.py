"""The figures of NEMπ's results."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pertinfer.data.cohort import Cohort
from pertinfer.nempi.accuracy import UNTESTED, has_calls, may_be_subtype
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
    # Γ itself takes each sample's label as evidence, so it repeats even meaningless labels.
    if result.validation:
        gamma, title = result.out_of_fold, "Direct perturbations (Γ), each sample's label hidden"
    else:
        gamma, title = result.gamma, "Γ with the labels as evidence, so it is no check of them"
    return {
        "gamma": _gamma_plot(gamma, cohort, title, result.accuracy),
        "network": Plot(draw_network, network, f"Network of the P-genes (φ){of_nodes}", adjusted),
        "convergence": Plot(draw_convergence, result.trace, "Convergence of NEMπ", data),
    }


def prediction_plots(result: "Prediction") -> dict[str, Plot]:
    """Nothing is tested in new samples."""
    accuracy = pd.DataFrame({"has_effects": UNTESTED, "trust": UNTESTED}, result.gamma.index)
    title = "Direct perturbations (Γ)"
    return {"gamma": _gamma_plot(result.gamma, result.run.samples, title, accuracy)}


def _gamma_plot(gamma: pd.DataFrame, cohort: Cohort, title: str, accuracy: pd.DataFrame) -> Plot:
    # Without cross-validation, the test of effects ranks the genes.
    measures = accuracy.reindex(columns=["average_precision", "effects_p_value"])
    clearness = measures["average_precision"].fillna(-measures["effects_p_value"])
    genes, of_genes = _first_genes(clearness.reindex(gamma.index), "clearest")
    cells = np.sort(by_name(gamma.columns, _MOST_VALUES // len(genes)))
    of_genes += f", in {len(cells):,} {cohort.unit}" * (len(cells) < gamma.shape[1])
    table = gamma_table(gamma.iloc[genes, cells].rename(columns=str), cohort.labels)
    table = table.join(accuracy[["has_effects", "trust"]], on="gene")
    if "subtype_share" in accuracy and accuracy["subtype_share"].notna().any():
        table = table.join(_subtype_words(accuracy), on="gene")
        has_none = ~table["gene"].map(has_calls(accuracy)).to_numpy(bool)
        table = table.iloc[np.argsort(has_none, kind="stable")]
    return Plot(draw_gamma, table, title + of_genes, describe(cohort, gamma.shape[1]))


def _subtype_words(accuracy: pd.DataFrame) -> pd.Series:
    words = {
        "specific": accuracy["specific"] == "yes",
        "defines a subtype": accuracy["defines_subtype"],
        "may be a subtype": may_be_subtype(accuracy),
    }
    found = np.select(list(words.values()), list(words), "")
    return pd.Series(found, accuracy.index, object, "beyond_subtypes")


def _first_genes(merits: pd.Series, kind: str) -> tuple[np.ndarray, str]:
    """The places of the P-genes to show, and what the title says if they are not all."""
    places = np.sort(np.argsort(-merits.to_numpy(float), kind="stable")[:_MOST_P_GENES])
    return places, f": the {len(places)} {kind} of {len(merits):,}" * (len(places) < len(merits))
