"""The examples in docstrings run as written."""

import doctest
import importlib

import pytest
from anndata import AnnData

from pertinfer import activity, drivers, nempi, paradigm, plots, report
from pertinfer.bundled import workflow_folder
from pertinfer.studies.simulate_screen import ScreenDesign, simulate_screen
from pertinfer.studies.simulate_tumours import DRIVERS, TumourDesign, tumour_priors
from tests.manual import labels_of
from tests.paths import SIMULATED_PATHWAYS

SOURCE = workflow_folder() / "src"
MODULES = [
    ".".join(path.relative_to(SOURCE).with_suffix("").parts)
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.fixture
def names(tumours, simulated_pathways):
    """What the examples take for granted."""
    labels = labels_of(tumours)
    return {
        "counts": tumours.expression,
        "labels": labels[labels["gene"].isin([*tumours.truth.index, "control"])],
        "maf": tumours.mutations,
        "screen": simulate_screen(ScreenDesign(cells=600), seed=0),
        "tumours": AnnData(tumours.expression.T),
        "regulons": tumour_priors(simulated_pathways, DRIVERS, TumourDesign(), seed=0).regulons,
        "activity": activity,
        "drivers": drivers,
        "pathways": SIMULATED_PATHWAYS,
        **{"nempi": nempi, "paradigm": paradigm, "plots": plots, "report": report},
    }


@pytest.mark.full
@pytest.mark.parametrize("module", MODULES)
def test_examples(module, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = doctest.testmod(importlib.import_module(module), extraglobs=names, verbose=False)
    assert found.attempted
    assert not found.failed
