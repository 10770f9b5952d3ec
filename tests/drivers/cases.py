"""The simulated tumours with planted truths for `drivers`."""

from functools import cache
from typing import NamedTuple

import pandas as pd

from pertinfer import drivers
from pertinfer.io.pathways import read_pathways
from pertinfer.studies.simulate_tumours import DRIVERS, TumourDesign, simulate_tumours
from tests.paths import SIMULATED_PATHWAYS

GENE, SAMPLE = "Hugo_Symbol", "Tumor_Sample_Barcode"
MIMIC, IDLE = "simOther1", "simOther2"
GENES = [*DRIVERS, IDLE]


class Planted(NamedTuple):
    given: dict  # the arguments of `drivers.fit`
    result: drivers.Result
    mimics: list[str]  # tumours whose lesion of simKIN is booked under MIMIC
    copies: list[str]  # wild types that were given a clonal call of simGUARD
    subclonal: str  # a wild type that was given simRTK's hotspot in few of its cells


def calls(gene, samples, changes, kind="Missense_Mutation", fraction=0.35):
    columns = {"Variant_Classification": kind, "HGVSp_Short": changes, "t_vaf": fraction}
    return pd.DataFrame({GENE: gene, SAMPLE: samples, **columns})


@cache
def planted():
    design = TumourDesign(driver_rate=0.25, unseen_share=0.1)
    tumours = simulate_tumours(read_pathways(SIMULATED_PATHWAYS), DRIVERS, design, seed=3)
    maf, truth = tumours.mutations.copy(), tumours.truth
    moved = maf.index[maf[GENE] == "simKIN"][::4]
    maf.loc[moved, [GENE, "HGVSp_Short"]] = MIMIC, ""
    copies = truth.columns[truth.loc["simGUARD"] == 0][:8].tolist()
    subclonal, idle = truth.columns[truth.loc["simRTK"] == 0][0], truth.columns[::8]
    added = [
        calls("simGUARD", copies, [f"p.A{20 + at}T" for at in range(len(copies))]),
        calls("simRTK", [subclonal], "p.R112W", fraction=0.02),
        calls(IDLE, idle, [f"p.A{9 + 17 * at}T" for at in range(len(idle))]),
    ]
    given = {
        "expression": tumours.expression,
        "mutations": pd.concat([maf, *added], ignore_index=True),
        "copy_number": tumours.copy_number,
        "labels": tumours.labels,
        "clinical": tumours.clinical,
    }
    result = drivers.fit(**given, genes=GENES)
    return Planted(given, result, maf[SAMPLE][moved].tolist(), copies, subclonal)
