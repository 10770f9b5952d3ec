"""A screen's cells as the report shows them: each with its guides and its verdict."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pertinfer.data.cohort import CONTROL
from pertinfer.data.guides import guide_table, shares_target
from pertinfer.nempi.validation import CALL
from pertinfer.report.findings import Findings, Perturbations
from pertinfer.report.words import Sentence, Standing, Tables, count_link, say, stacked
from pertinfer.screen import Result

_LEAST_STRENGTH, _TOO_FAINT = 0.5, "no call: likely, but too faint in this cell"
_SAME_PHENOTYPE = "has a guide with the same phenotype"
_UNDETECTED = "may carry an undetected guide"
_RESEMBLES = "has another guide, but resembles this target"
_CONTRADICTED = "has this guide, but not its effect"
_DOUBTS = {
    _UNDETECTED: "In {}, a cell without any guide may carry one that went undetected.",
    _RESEMBLES: "In {}, a cell with another guide resembles a target's cells.",
    _CONTRADICTED: "In {}, a cell's expression speaks against its guide.",
}


def cell_tables(findings: Findings) -> dict[str, pd.DataFrame]:
    guides = guide_table(findings.cohort).astype({"sample": str})
    has_target = guides["sample"].isin(guides["sample"][guides["gene"] != CONTROL])
    guides = guides[(guides["gene"] != CONTROL) | ~has_target]
    table = _cells(guides, findings.screen)
    bare = findings.samples.astype(str).difference(table["sample"], sort=False)
    table = stacked([table, pd.DataFrame({"sample": bare, "state": "no guide detected"})])
    order = findings.samples.astype(str).get_indexer(table["sample"])
    tables = {"cells": table.iloc[np.argsort(order, kind="stable")]}
    if findings.nempi and findings.nempi.validated:
        tables["doubts"] = _doubts(findings.nempi, table.dropna(subset="gene"), findings.screen)
    return tables


def _cells(guides: pd.DataFrame, screen: Result | None) -> pd.DataFrame:
    """The cells that `screen` scored, and then the guides that those rows do not cover."""
    scored = []
    if screen:
        cells = screen.cells.astype({"sample": str})
        shows = cells["gene"].map(screen.targets["share_responding"]) > 0
        # Where most cells respond and the effect is faint, any cell gets a high probability.
        likely = np.where(cells["strength"] >= _LEAST_STRENGTH, "responded", _TOO_FAINT)
        state = np.where(cells["probability"] > CALL, likely, "no clear response")
        scored.append(
            cells.assign(
                state=np.where(shows, state, "no call: no cell of this target stands out"),
                **{name: cells[name].where(shows) for name in ("probability", "strength")},
            )
        )
        parts = cells.assign(gene=cells["gene"].str.split("+", regex=False)).explode("gene")
        guides = guides[~shares_target(guides, pd.concat([cells, parts]))]
    is_several = guides.duplicated(["sample", "gene"], keep=False)
    joined = guides[is_several].groupby(["sample", "gene"], as_index=False)["guide"].agg("+".join)
    rest = stacked([guides[~is_several], joined])
    is_scored = screen and screen.pairs is None
    other = "no call: a rare combination, or two cells in a droplet" if is_scored else "has a guide"
    rest = rest.assign(state=np.where(rest["gene"] == CONTROL, CONTROL, other))
    if screen and (quality := screen.quality) is not None:
        is_broken = rest["sample"].isin(quality["sample"][quality["is_broken"]].astype(str))
        rest.loc[is_broken, "state"] = "left out as broken"
    return stacked([*scored, rest])


def _doubts(nempi: Perturbations, cells: pd.DataFrame, screen: Result | None) -> pd.DataFrame:
    """Whether a cell shows its own guide's effect is for `screen` to say, if it has run."""
    parts = {_RESEMBLES: nempi.suspects, _CONTRADICTED: nempi.contradicted[: 0 if screen else None]}
    table = stacked([rows.assign(finding=finding) for finding, rows in parts.items()])
    table = table.astype({"sample": str})
    own = cells[cells["sample"].isin(table["sample"])].astype({"gene": object})
    table["carries"] = table["sample"].map(own.groupby("sample")["gene"].agg(tuple))
    table.loc[table["carries"].isna(), "finding"] = _UNDETECTED
    if screen:
        groups = screen.targets["group"][screen.targets["group"].fillna("") != ""].to_dict()
        for row in table[
            (table["finding"] == _RESEMBLES) & table["gene"].isin(groups)
        ].itertuples():
            if groups[row.gene] in map(groups.get, row.carries):
                table.loc[row.Index, "finding"] = _SAME_PHENOTYPE
    return table


def doubt_sentences(tables: Tables) -> Iterator[Sentence]:
    for finding, text in _DOUBTS.items() if "doubts" in tables else ():
        if (tables["doubts"]["finding"] == finding).any():
            count = count_link(tables, "doubts", "case", finding=finding)
            yield say(Standing.UNCERTAIN, "doubts", text, count)
