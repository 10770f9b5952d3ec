"""PARADIGM's changed pathways in real tumours, their mirror images, decoys and null patients.

Run from the repository: python -m benchmarks.pathways
"""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import calls, inputs
from pertinfer.io.pathways import read_pathways
from pertinfer.paradigm.changes import pathway_changes
from pertinfer.paradigm.em import EmSettings, learn_tables
from pertinfer.paradigm.engine import CompiledPathway, compile_pathways
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.significance import LEVEL
from pertinfer.paradigm.tables import starting_tables
from pertinfer.preprocess.discretise import MISSING
from pertinfer.stats.false_discovery import benjamini_hochberg

SEED = 1000
PLANTED_SHARE = 0.8  # of a pathway's genes, whose expression is set to up, or to down


class Fit:
    """The pathways with the tables that EM learns from a cohort, as `analyse` has them."""

    def __init__(self, compiled: list[CompiledPathway], evidence: Evidence) -> None:
        start = starting_tables(evidence.data_types)
        self.compiled = compiled
        self.tables = learn_tables(compiled, evidence, start, EmSettings()).tables

    def calls(self, evidence: Evidence) -> np.ndarray:
        """Pathways × patients: +1 or -1 for a significant change, and else 0."""
        changes, p_values = pathway_changes(self.compiled, evidence, self.tables, True, 1)
        return np.sign(changes) * (benjamini_hochberg(p_values) <= LEVEL)


def mirrored(evidence: Evidence) -> Evidence:
    states = evidence.states
    return replace(evidence, states=np.where(states == MISSING, states, -states))


def with_decoys(evidence: Evidence) -> Evidence:
    """Each gene takes the data of a random gene that has the same data types."""
    rng, order = np.random.default_rng(SEED), np.arange(len(evidence.genes))
    for alike in evidence.coverage == np.unique(evidence.coverage)[:, None]:
        order[alike] = rng.permutation(order[alike])
    return replace(evidence, states=evidence.states[:, order])


def planted(fit: Fit, evidence: Evidence) -> dict[str, float]:
    """Each gene's patients are shuffled; then every other patient gets one changed pathway."""
    rng, (_, genes, samples) = np.random.default_rng(SEED), evidence.states.shape
    order = rng.permuted(np.tile(np.arange(samples), (genes, 1)), axis=1)
    null = replace(evidence, states=np.take_along_axis(evidence.states, order[None], axis=2))
    expression, patients = null.states[null.data_types.index("expression")], range(0, samples, 2)
    chosen = rng.integers(len(fit.compiled), size=len(patients))
    signs = np.resize([-1, 1], len(patients))
    for patient, position, sign in zip(patients, chosen, signs, strict=True):
        rows = np.unique(fit.compiled[position].rows)
        rows = rows[expression[rows, patient] != MISSING]
        expression[rows[rng.random(len(rows)) < PLANTED_SHARE], patient] = sign
    found = fit.calls(null)
    is_found = found[chosen, patients] == signs
    return {
        "null patients with a call": found[:, 1::2].any(axis=0).mean(),
        "planted, found up": is_found[signs > 0].mean(),
        "planted, found down": is_found[signs < 0].mean(),
    }


def main() -> None:
    pathways, rows = read_pathways(inputs.PID_V1, inputs.SYMBOLS), {}
    for name, files in (("BRCA", inputs.BRCA), ("GBM", inputs.GBM), ("LUSC", inputs.LUSC_COUNTS)):
        evidence: Evidence = calls.discretise(files)()  # type: ignore[assignment]
        compiled, image = compile_pathways(pathways, evidence, 1), mirrored(evidence)
        fit = Fit(compiled, evidence)
        real, mirror = fit.calls(evidence), Fit(compiled, image).calls(image)
        decoys = fit.calls(with_decoys(evidence))
        rows[name] = {
            "changed": (real != 0).mean(),
            "patients with a call": real.any(axis=0).mean(),
            "down": (real[real != 0] < 0).mean(),
            "down in the mirror": (mirror[mirror != 0] < 0).mean(),
            "swapped": (mirror == -real)[real != 0].mean(),
            "same direction in the mirror": (mirror == real)[real != 0].mean(),
            "decoys changed": (decoys != 0).mean(),
            "patients with a decoy": decoys.any(axis=0).mean(),
            **planted(fit, evidence),
        }
    print(pd.DataFrame(rows).to_string(float_format="{:.2%}".format))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
