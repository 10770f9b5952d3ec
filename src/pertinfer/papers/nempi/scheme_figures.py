"""The NEMπ paper's two introductory figures, computed on small examples."""

from pathlib import Path

import numpy as np
import pandas as pd

from pertinfer import nempi
from pertinfer.nempi.network.closure import close
from pertinfer.papers.nempi.scheme_plots import draw_inference, draw_propagation, scheme_table
from pertinfer.plots.style import save_figure
from pertinfer.stats.folds import label_matrix

_GENES = pd.Index(list("12345"), name="gene")
_EDGES = ((1, 2), (2, 3), (1, 4), (4, 5))
_E_GENES_PER_P_GENE = 2
_NOISE = 0.8  # the standard deviation of the log odds


def plot_schemes(seed: int, folder: Path) -> None:
    edges = np.zeros((len(_GENES),) * 2)
    edges[tuple(np.transpose(_EDGES) - 1)] = 1
    phi = pd.DataFrame(close(edges).astype(int), _GENES, _GENES)
    title, data = "Perturbation inference with NEMπ", "Simulated example: 20 samples"
    save_figure(draw_inference, _inference(phi, seed), folder / "fig1", title, data)
    direct = _one_perturbation_each(10)
    table = scheme_table(phi=phi, direct=direct, omega=nempi.propagate(phi, direct))
    title, data = "Perturbations spread down the network", "Constructed example: 10 samples"
    save_figure(draw_propagation, table, folder / "fig2", title, data)


def _one_perturbation_each(samples: int) -> pd.DataFrame:
    values = np.tile(np.eye(len(_GENES)), samples // len(_GENES))
    return pd.DataFrame(values, _GENES, [str(number) for number in range(1, samples + 1)])


def _inference(phi: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A real fit, with the labels of the first half of the samples."""
    direct = _one_perturbation_each(20)
    samples = direct.columns
    states = nempi.propagate(phi, direct).to_numpy().repeat(_E_GENES_PER_P_GENE, axis=0)
    values = np.random.default_rng(seed).normal(2 * states - 1, _NOISE)
    log_odds = pd.DataFrame(values, [str(row) for row in range(1, len(values) + 1)], samples)
    visible = samples[: len(samples) // 2]
    labels = pd.DataFrame({"sample": visible, "gene": direct[visible].idxmax().to_numpy()})
    result = nempi.fit(log_odds, labels, method="paper")
    known = label_matrix(labels, list(_GENES), samples).reindex(columns=samples)
    return scheme_table(labels=known, log_odds=log_odds, phi=result.phi, gamma=result.gamma)
