"""A screen's pairs, conditions, cell states and depleted targets as the report shows them."""

from collections.abc import Iterator

import pandas as pd

from pertinfer import screen
from pertinfer.report.words import Sentence, Standing, Tables, count_link, gene_links, rows_of, say
from pertinfer.screen.composition import COMPOSITION_LEVEL
from pertinfer.screen.discoveries import Q_LEVEL
from pertinfer.screen.pairs import CANNOT_TELL, NO_CHANGE


def design_tables(result: screen.Result) -> dict[str, pd.DataFrame]:
    """Give those that the result has, the clearest rows first."""
    tables = {}
    if (rows := result.pairs) is not None:
        tables["pairs"] = rows.astype({"cells": float}).assign(changed=rows["q_value"] < Q_LEVEL)
    if (rows := result.interactions) is not None and result.condition_effects is not None:
        tables["differences"] = _with_effects(
            rows[rows["q_value"] < Q_LEVEL], result.condition_effects
        )
    if (rows := result.states) is not None:
        tables["states"] = rows.assign(shifted=rows["q_value"] < COMPOSITION_LEVEL)
    if result.abundance is not None:
        tables["abundance"] = result.abundance
    return {name: rows.sort_values("p_value", kind="stable") for name, rows in tables.items()}


def _with_effects(differences: pd.DataFrame, within: pd.DataFrame) -> pd.DataFrame:
    keys = ["gene", "e_gene", "condition"]
    own = differences[keys].merge(within, "left", keys)["log2_fold_change"].to_numpy()
    table = differences.assign(in_condition=own, in_reference=own - differences["difference"])
    return table.astype(dict.fromkeys([*keys, "reference"], str))


def design_sentences(result: screen.Result, tables: Tables, found: Standing) -> Iterator[Sentence]:
    def targets(table: str, **filters: str | bool) -> str:
        return gene_links(rows_of(tables, table, **filters)["gene"].unique())

    if "pairs" in tables:
        if len(rows_of(tables, "pairs", changed=True)):
            text = "The gene changes in {} of {}, whose targets are {}."
            counts = count_link(tables, "pairs", changed=True), count_link(tables, "pairs", "pair")
            yield say(found, "pairs", text, *counts, targets("pairs", changed=True))
        for verdict, text in (
            (
                NO_CHANGE[result.side],
                f"{NO_CHANGE[result.side].capitalize()} shows in {{}} that could have shown one.",
            ),
            (CANNOT_TELL, "The gene is measured too poorly to tell in {}."),
        ):
            if len(rows_of(tables, "pairs", verdict=verdict)):
                count = count_link(tables, "pairs", "pair", verdict=verdict)
                yield say(Standing.UNKNOWN, "pairs", text, count)
    if "differences" in tables:
        text = "The effects show {} between conditions, for {}."
        count = count_link(tables, "differences", "difference")
        yield say(found, "differences", text, count, targets("differences"))
    elif result.interactions is not None:
        yield say(Standing.UNKNOWN, "differences", "No effect differs clearly between conditions.")
    if "states" in tables:
        if shifted := targets("states", shifted=True):
            yield say(found, "states", "The mix of cell states is shifted by {}.", shifted)
        else:
            yield say(
                Standing.UNKNOWN, "states", "No target clearly shifts the mix of cell states."
            )
    if "abundance" in tables and (depleted := targets("abundance", verdict="depleted")):
        count = count_link(tables, "abundance", "target", verdict="depleted")
        yield say(found, "abundance", "The cells of {} are depleted: {}.", count, depleted)
