"""Which genes were measured, so that a search can tell "not measured" from "not changed"."""

from typing import Any

import pandas as pd

from pertinfer.data.p_genes import gene_of
from pertinfer.report.findings import Findings
from pertinfer.report.words import Tables


def gene_states(findings: Findings, tables: Tables) -> dict[str, Any]:
    """List the `genes` by the states of assets/pages/measured.html, and give that of all others.

    Results without their cohort keep only some of its genes, so they call no gene absent.
    """
    analysed = findings.expression.index
    states = {"expressed": analysed}
    if findings.screen:
        effects = findings.screen.effects
        analysed = pd.Index(effects["e_gene"][effects["p_value"].notna()].unique()).astype(str)
        is_changed = analysed.isin(tables["changed"]["e_gene"] if "changed" in tables else [])
        states = {"changed": analysed[is_changed], "unchanged": analysed[~is_changed]}
    has_all = findings.expressed_genes == len(findings.expression) > 0
    if has_all:
        states["untested"] = findings.cohort.genes.difference(analysed)
    elif findings.drivers:  # which keeps those of its own genes that are expressed
        states["unexpressed"] = findings.drivers.genes.index.map(gene_of).difference(analysed)
    return {
        "genes": {state: sorted(map(str, genes)) for state, genes in states.items()},
        "otherGenes": "absent" if has_all else "unlisted",
    }
