"""A manual's code blocks, and simulated files under the names that they use."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from pertinfer.io.pathways import read_pathways
from pertinfer.results.tables import write_table
from pertinfer.studies.simulate import simulate
from pertinfer.studies.simulate_screen import ScreenDesign, simulate_screen
from pertinfer.studies.simulate_tumours import (
    DRIVERS,
    TumourDesign,
    tumour_priors,
)
from tests.cli.commands import pertinfer
from tests.paths import SIMULATED_PATHWAYS

RELEASED = Path(__file__).with_name("released")
# The simulated names, and those that the manual uses.
NAMES = {
    "simGUARD": "TP53",
    "simKIN": "PIK3CA",
    "simRTK": "GATA3",
    "simBRAKE": "RB1",
    "simCTF": "FOXM1",
}


def blocks(page, language):
    """`language` is a pattern."""
    found = re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL)
    return [text for named, text in found if re.fullmatch(language, named)]


def commands(page, program="pertinfer", language="sh"):
    lines = "".join(blocks(page, language)).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(program)]


def run_examples(page, language="sh", names=None):
    """Run a page's commands, but for the workflow, and its Python, which may use `names`."""
    direct = [words for words in commands(page, language=language) if words[0] != "run"]
    assert direct or blocks(page, "python")
    for words in direct:
        pertinfer(*words)
        assert "--out" not in words or Path(words[words.index("--out") + 1]).exists()
    for example in blocks(page, "python"):
        exec(example, dict(names or {}))


def labels_of(tumours):
    """The mutations and the controls, as one table of labels."""
    columns = {"Hugo_Symbol": "gene", "Tumor_Sample_Barcode": "sample"}
    mutated = tumours.mutations.rename(columns=columns)
    return pd.concat([mutated[["sample", "gene"]], tumours.labels])


def write_example_files(folder, tumours):
    counts, calls = tumours.expression.rename(NAMES), tumours.mutations.replace(NAMES)
    paper = simulate(4)
    priors = tumour_priors(read_pathways(SIMULATED_PATHWAYS), DRIVERS, TumourDesign(), seed=0)
    rng = np.random.default_rng(0)
    clinical = pd.DataFrame({"sample": counts.columns})
    clinical["grade"] = rng.choice(["low", "high"], len(clinical))
    clinical["age"] = rng.integers(30, 90, len(clinical))
    tables = {
        "counts.tsv": counts,
        "new_counts.tsv": counts.iloc[:, :3],
        "copy_number.tsv": tumours.copy_number.rename(NAMES),
        "calls.maf": calls,
        "labels.tsv": labels_of(tumours).replace(NAMES),
        "clinical.tsv": clinical,
        "regulons.tsv": priors.regulons.replace(NAMES),
        "log_odds.tsv": paper.log_odds.rename_axis("gene"),
        "log_odds_labels.tsv": paper.labels,
        "pairs.tsv": pd.DataFrame({"gene": "simTF1", "e_gene": ["simE61", "simE200"]}),
    }
    for name, table in tables.items():
        write_table(table, folder / name)
    simulate_screen(ScreenDesign(has_drug=True), seed=0).write_h5ad(folder / "screen.h5ad")
    shutil.copytree(SIMULATED_PATHWAYS, folder / "pathways")
    for path in (folder / "pathways").iterdir():
        path.write_text(re.sub(r"\w+", lambda word: NAMES.get(word[0], word[0]), path.read_text()))
