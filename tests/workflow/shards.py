"""A simulated screen of three pieces, analysed both in shards and in one job."""

import numpy as np
import pandas as pd

from tests.screen import cases

TARGETS = [f"results/{name}/screen" for name in ("sharded", "single")]


def config_in(folder, **settings):
    guides = {
        f"{target}_g{guide}": (cases.moving(10 * number, 10 * number + 20, -0.5), 0.7)
        for number, target in enumerate("ABCDEFGH")
        for guide in (1, 2)
    }
    data = cases.screen(guides, cells=1300)
    data.obs = data.obs.assign(drug=np.arange(data.n_obs) % 2, phase=np.arange(data.n_obs) % 3)
    data.write_h5ad(folder / "screen.h5ad")
    single = {"expression": "screen.h5ad", "simulated": True, "screen": settings}
    datasets = {"single": single, "sharded": single | {"screen": settings | {"shards": 2}}}
    return {"analyse": list(datasets), "datasets": datasets}


def assert_shards_change_nothing(folder):
    sharded, single = (folder / target for target in TARGETS)
    names = [path.name for path in single.iterdir() if path.suffix in (".tsv", ".parquet")]
    assert "effects.parquet" in names
    for name in names:
        assert (sharded / name).read_bytes() == (single / name).read_bytes()
    assert pd.read_table(sharded / "targets.tsv")["has_effects"].all()
    assert len(list(sharded.parent.glob("logs/screen_*_of_2.log"))) == 4
    assert not list(folder.rglob("*.pickle"))
