"""The page's heat maps of bulk samples, under tracks of their lesions and clinical groups."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pertinfer.activity.associations import MOST_GROUPS
from pertinfer.io.tables.columns import named_column
from pertinfer.io.tables.meanings import groups_of
from pertinfer.plots.activities import activity_map
from pertinfer.plots.heat_maps import clustered, colour_limit, ipa_table
from pertinfer.report.embedding import coded
from pertinfer.report.findings import Findings
from pertinfer.report.observed import NOT_ASSAYED, NOT_SEQUENCED
from pertinfer.report.pathways import activity_names, pathway_names
from pertinfer.report.words import Tables

# A report is passed around, so it holds no other clinical columns unless they are named.
_USUAL_GROUPS = re.compile(r"subtype|pam50|stage|grade|project|^batch$", re.IGNORECASE)
_MOST_USUAL, _MOST_GENES, _MOST_ROWS = 4, 12, 60
_STEPS = 15  # of colour, either side of zero


def clinical_groups(samples: pd.DataFrame, named: Sequence[str]) -> pd.DataFrame:
    """As text: the named columns, or else the usual ones. One of many values is no group."""
    usual = [samples[name] for name in samples if _USUAL_GROUPS.search(str(name))]
    columns = [named_column(samples, name) for name in dict.fromkeys(named)] or usual
    groups = [group for group in map(groups_of, columns) if 1 < group.nunique() <= MOST_GROUPS]
    return pd.DataFrame(
        {str(group.name): group for group in groups[: None if named else _MOST_USUAL]}
    )


def heat_maps(findings: Findings, tables: Tables) -> dict[str, Any]:
    """`maps` by name, and the `tracks` above each, which follow the rows of `samples`."""
    if "samples" not in tables:
        return {"maps": {}}
    samples, maps = pd.Index(tables["samples"]["sample"]), {}

    def add(name: str, table: pd.DataFrame, pages: Sequence[str], limit: float = 0) -> None:
        table = table.rename(columns=str)
        table = table.loc[:, table.columns.isin(samples)]
        values = np.nan_to_num(table.to_numpy(float))
        limit = limit or colour_limit(values)
        maps[name] = {
            "rows": list(zip(table.index, pages, strict=True)),
            "order": samples.get_indexer(table.columns).tolist(),
            "values": np.rint(_STEPS * (values / limit).clip(-1, 1)).astype(int).tolist(),
            "limit": limit,
        }

    if nempi := findings.nempi:
        genes = tables["trust"]["gene"][:_MOST_ROWS]
        table = clustered(nempi.out_of_fold.loc[genes].fillna(0))
        add("calls", table.loc[genes], genes, 1)
    if findings.activity:
        table = activity_map(findings.activity)
        rows = table.index.to_frame(index=False)
        names = activity_names(rows["activity"], rows["kind"]).tolist()
        add("activities", table.set_axis(names), names)
    for collection, titles in pathway_names(findings).items():
        table = ipa_table(findings.paradigm[collection].ipa)
        pages = titles[table.index.get_level_values("pathway")].tolist()
        add(f"pathways/{collection}", table.droplevel("pathway"), pages)
    return {"maps": maps, "steps": _STEPS, "tracks": _tracks(findings, tables, samples)}


def _tracks(findings: Findings, tables: Tables, samples: pd.Index) -> list[dict[str, Any]]:
    tracks = [
        {"name": name, **coded(column.rename(index=str).reindex(samples))}
        for name, column in findings.groups.items()
    ]
    if (calls := tables.get("calls")) is not None:
        words = calls["lesion"].str[0]
        for kind, unknown in (("label", NOT_ASSAYED), ("mutation", NOT_SEQUENCED)):
            if kind in calls:
                words = words.mask(~calls["has_lesion"] & (calls[kind] == unknown), unknown)
        genes = calls["gene"][calls["has_lesion"]].value_counts().index[:_MOST_GENES]
        for gene in (
            pd.Index(tables["trust"]["gene"]).intersection(genes) if findings.nempi else genes
        ):
            own = words.set_axis(calls["sample"])[(calls["gene"] == gene).to_numpy()]
            tracks.append({"name": gene, "isLesion": True, **coded(own.reindex(samples))})
    return tracks
