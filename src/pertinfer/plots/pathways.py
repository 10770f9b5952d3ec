"""The figures of PARADIGM's results."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from pertinfer.errors import counted
from pertinfer.plots.heat_maps import draw_ipa, ipa_table
from pertinfer.plots.style import Plot, describe

if TYPE_CHECKING:
    from pertinfer.paradigm.original.result import Result as OriginalResult
    from pertinfer.paradigm.result import Fitted


def paradigm_plots(result: "Fitted") -> dict[str, Plot]:
    table, titles = ipa_table(result.ipa), result.pathways["title"]
    names = table.index.get_level_values("pathway")
    table = table.set_index(pd.Index([titles[n] or n for n in names], name="title"), append=True)
    return _plots(table, result.collection, describe(result.run.samples, result.ipa.shape[1]))


def original_plots(result: "OriginalResult") -> dict[str, Plot]:
    name, config = result.coverage["pathway"].iat[0], Path(result.run.settings["config"]).name
    table = ipa_table(pd.concat({name: result.ipa}, names=["pathway"]))
    return _plots(table, name, f"{config}: {counted(table.shape[1], 'sample')}")


def _plots(table: pd.DataFrame, collection: str, data: str) -> dict[str, Plot]:
    title = f"Pathway activities in {collection}: {len(table)} of the most variable entities"
    return {"ipa": Plot(draw_ipa, table, title, data)}
