"""All the rows that the page can show, by the names in assets/tables.yaml."""

import numpy as np
import pandas as pd

from pertinfer.plots.methods import METHOD_STYLES
from pertinfer.report.activities import activity_tables
from pertinfer.report.cells import cell_tables
from pertinfer.report.drivers import driver_tables
from pertinfer.report.findings import Findings
from pertinfer.report.genes import nempi_tables, shift_table
from pertinfer.report.pathways import pathway_tables
from pertinfer.report.screens import screen_tables
from pertinfer.report.tumours import calls_table, samples_table

MOST_ROWS = 300_000
# The tables that may be longer: the column whose values share the rows, and the file with all.
_LONG = {
    "cells": ("gene", "cells.tsv"),
    "changed": ("gene", "effects.parquet"),
    "pairs": ("gene", "pairs.tsv"),
    "differences": ("gene", "interactions.parquet"),
    "regulation": ("gene", "activities.tsv"),
    "regulators": ("sample", "regulators.tsv"),
}


def report_tables(findings: Findings, patients: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A table without rows is left out."""
    tables = {"intake": pd.DataFrame(findings.cohort.notes)}
    tables |= pathway_tables(findings) | activity_tables(findings)
    if findings.screen:
        tables |= screen_tables(findings.screen)
    if findings.nempi:
        tables |= nempi_tables(findings.nempi, bool(findings.screen or findings.drivers))
    if findings.drivers:
        tables |= driver_tables(findings.drivers)
    if findings.shift:
        tables["shifts"] = shift_table(findings)
    if findings.baselines is not None:
        labels = {name: label for name, (label, _) in METHOD_STYLES.items()}
        tables["baselines"] = findings.baselines.rename(index=labels).reset_index()
    if findings.is_screen:
        tables |= cell_tables(findings)
    else:
        are_new = bool(findings.nempi and findings.nempi.are_new)
        tables |= {"calls": calls_table(patients, are_new)} if findings.genes else {}
        tables["samples"] = samples_table(findings, tables)
    return {name: table for name, table in tables.items() if len(table)}


def within_limit(tables: dict[str, pd.DataFrame]) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    """Cut long tables to as many first rows of each group as fit; and say so, by table."""
    tables, notes = dict(tables), {}
    for name, (group, file) in _LONG.items():
        if len(table := tables.get(name, ())) > MOST_ROWS:
            places = tables[name].groupby(group, dropna=False, observed=True).cumcount().to_numpy()
            most = max(int(np.partition(places, MOST_ROWS)[MOST_ROWS]), 1)
            tables[name] = tables[name][places < most]
            each = "target" if group == "gene" else group
            notes[name] = (
                f"Of {len(table):,} rows, the page holds up to {most:,} for each {each}. "
                f"{file} has them all."
            )
    return tables, notes
