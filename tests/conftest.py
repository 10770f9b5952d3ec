import os
from pathlib import Path

import pytest
from hypothesis import settings

from pertinfer.io.pathways import read_pathways
from pertinfer.results.tables import write_table
from pertinfer.studies.simulate_tumours import DRIVERS, TumourDesign, simulate_tumours
from tests.paths import SIMULATED_PATHWAYS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def local_gene_map(tmp_path_factory, monkeypatch):
    """No test fetches a default gene map or prior from its server, or uses the user's cache."""
    folder = tmp_path_factory.getbasetemp()
    monkeypatch.setenv("PERTINFER_GENE_MAP", str(folder / "absent.probemap"))
    for prior in ("REGULONS", "FOOTPRINTS", "PATHWAYS"):
        monkeypatch.setenv(f"PERTINFER_{prior}", str(folder / "absent.tsv"))
    monkeypatch.setenv("PERTINFER_DOWNLOADS", str(folder / "downloads"))


@pytest.fixture(scope="session")
def shared_data():
    """The real data beside the checkout. Without them a test skips, but fails in CI."""
    if not SHARED_DATA.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the real data are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def simulated_pathways():
    return read_pathways(SIMULATED_PATHWAYS)


@pytest.fixture(scope="session")
def tumours(simulated_pathways):
    return simulate_tumours(simulated_pathways, DRIVERS, TumourDesign(), seed=0)


@pytest.fixture(scope="session")
def tumour_files(tumours, tmp_path_factory):
    """The simulated tumours' tables as files, by name."""
    folder = tmp_path_factory.mktemp("tumours")
    files = {name: folder / f"{name}.tsv" for name in vars(tumours)}
    for name, path in files.items():
        write_table(getattr(tumours, name), path)
    return files
