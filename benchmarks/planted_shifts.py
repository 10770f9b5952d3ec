"""How often PARADIGM-SHIFT finds planted losses and gains, and how often it calls passengers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from pertinfer.data.pathway import Pathway
from pertinfer.paradigm import shift
from pertinfer.paradigm.shifts.neighbourhood import (
    UnscorableError,
    find_neighbourhood,
    merge_pathways,
)
from pertinfer.studies.simulate_tumours import SimulatedTumours, TumourDesign, simulate_tumours

_BACKGROUNDS = 199  # enough to tell which side of 0.05 a p-value is on
_TRUTH = {-1: "loss", 1: "gain"}


def scorable_genes(pathways: Sequence[Pathway]) -> list[str]:
    """Those with enough regulators and targets if every gene is measured."""
    network = merge_pathways(pathways)
    alike = dict.fromkeys(network.entities, 1.0)
    genes = []
    for gene in network.entities:
        with suppress(UnscorableError):
            genes.append(find_neighbourhood(network, gene, alike).gene)
    return genes


def score_planted(
    pathways: Sequence[Pathway],
    drivers: Mapping[str, int],
    passengers: Sequence[str],
    design: TumourDesign,
    seed: int,
) -> pd.DataFrame:
    """SHIFT's table for one simulated cohort, with each gene's `truth` and `log2_change`.

    Passengers are mutated as often as drivers are seen to be, to no effect.
    """
    tumours = simulate_tumours(pathways, drivers, design, seed)
    calls = tumours.mutations.rename(
        columns={"Hugo_Symbol": "gene", "Tumor_Sample_Barcode": "sample"}
    )
    rate = design.driver_rate * (1 - design.unseen_share)
    genes, samples = np.nonzero(
        np.random.default_rng([seed, 1]).random((len(passengers), design.tumours)) < rate
    )
    idle = {"gene": np.array(passengers)[genes], "sample": tumours.truth.columns[samples]}
    labels = pd.concat([tumours.labels, calls[["sample", "gene"]], pd.DataFrame(idle)])
    result = shift(
        pathways,
        tumours.expression,
        tumours.copy_number,
        labels=labels,
        genes=[*drivers, *passengers],
        backgrounds=_BACKGROUNDS,
        seed=seed,
    )
    edges = result.neighbourhoods
    targets = edges[edges["symbol"].str.startswith("-t")].query("run == 'targets'")["target"]
    changes = {
        gene: _median_change(
            tumours,
            simulate_tumours(pathways, {**drivers, gene: 0}, design, seed),
            gene,
            targets.loc[[gene]].unique().tolist(),
        )
        for gene in drivers
        if gene in targets
    }
    truth = [_TRUTH.get(drivers.get(gene, 0), "passenger") for gene in result.shift.index]
    return result.shift.assign(truth=truth, log2_change=pd.Series(changes, dtype=float))


def _median_change(
    tumours: SimulatedTumours, spared: SimulatedTumours, driver: str, targets: list[str]
) -> float:
    """The median target's absolute log2 change, against the same tumours spared the lesion."""
    struck = tumours.truth.columns[tumours.truth.loc[driver].to_numpy(bool)]
    after, before = (one.expression.loc[targets, struck].to_numpy() for one in (tumours, spared))
    return float(np.median(np.abs(np.log2((after + 0.5) / (before + 0.5)).mean(axis=1))))
