"""PARADIGM's changed pathways in real tumours, in their mirror images, and in null patients.

Run from the repository: python -m benchmarks.pathways
"""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import calls, inputs
from pertinfer.data.pathway import Pathway
from pertinfer.io.pathways import read_pathways
from pertinfer.paradigm.analysis import analyse
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.significance import LEVEL
from pertinfer.preprocess.discretise import MISSING
from pertinfer.settings import ParadigmSettings

SEED = 1000
PLANTED_SHARE = 0.8  # of a pathway's genes, whose expression is set to up, or to down


def changed(pathways: list[Pathway], evidence: Evidence) -> pd.Series:
    """By pathway and patient, the direction of a significant change, or else `none`."""
    table = analyse(pathways, evidence, ParadigmSettings(nulls=1)).pathway_by_sample
    return table["direction"].where(table["q_value"] <= LEVEL, "none")


def mirrored(evidence: Evidence) -> Evidence:
    states = evidence.states
    return replace(evidence, states=np.where(states == MISSING, states, -states))


def planted(pathways: list[Pathway], evidence: Evidence) -> dict[str, float]:
    """Each gene's patients are shuffled; then every other patient gets one changed pathway."""
    rng, (_, genes, samples) = np.random.default_rng(SEED), evidence.states.shape
    order = rng.permuted(np.tile(np.arange(samples), (genes, 1)), axis=1)
    null = replace(evidence, states=np.take_along_axis(evidence.states, order[None], axis=2))
    expression, truth = null.states[null.data_types.index("expression")], {}
    for column in range(0, samples, 2):
        pathway, sign = pathways[rng.integers(len(pathways))], (-1, 1)[column // 2 % 2]
        rows = np.setdiff1d(null.rows(pathway.genes), -1)
        rows = rows[expression[rows, column] != MISSING]
        expression[rows[rng.random(len(rows)) < PLANTED_SHARE], column] = sign
        truth[pathway.name, null.samples[column]] = "up" if sign > 0 else "down"
    found, ways = changed(pathways, null), pd.Series(truth)
    hits = (found[ways.index] == ways).groupby(ways).mean().add_prefix("planted, found ")
    has_call = (found != "none").groupby("sample").any()
    return {"null patients with a call": has_call[null.samples[1::2]].mean(), **hits}


def main() -> None:
    pathways, rows = read_pathways(inputs.PID_V1, inputs.SYMBOLS), {}
    for name, files in (("BRCA", inputs.BRCA), ("GBM", inputs.GBM), ("LUSC", inputs.LUSC_COUNTS)):
        evidence: Evidence = calls.discretise(files)()  # type: ignore[assignment]
        real, mirror = changed(pathways, evidence), changed(pathways, mirrored(evidence))
        is_changed = real != "none"
        swapped = mirror == real.replace({"up": "down", "down": "up"})
        rows[name] = {
            "changed": is_changed.mean(),
            "down": (real[is_changed] == "down").mean(),
            "down in the mirror": (mirror[mirror != "none"] == "down").mean(),
            "swapped": swapped[is_changed].mean(),
            **planted(pathways, evidence),
        }
    print(pd.DataFrame(rows).to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
