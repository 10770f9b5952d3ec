"""What NEMπ and SHIFT found of each gene in the whole data set, as the report shows it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pertinfer.nempi.accuracy import UNTESTED, has_calls, may_be_subtype
from pertinfer.paradigm.shifts.calls import REGULONS
from pertinfer.paradigm.shifts.result import ShiftResult
from pertinfer.report.findings import Findings, Perturbations
from pertinfer.report.patients import NOT_SCORED
from pertinfer.report.words import Sentence, Standing, Tables, gene_links, listed, say, stacked
from pertinfer.results.graphml import network_edges
from pertinfer.stats.false_discovery import SMALLEST_P

_TRUST = {
    "good": (
        Standing.BELIEVED,
        "Expression shows well which {unit} are perturbed in {genes}{within}{held}.",
    ),
    "weak": (
        Standing.UNCERTAIN,
        "Expression shows only weakly which {unit} are perturbed in {genes}: take single calls as "
        "hints.",
    ),
    "none": (
        Standing.UNKNOWN,
        "The {unit} perturbed in {genes} cannot be recognised{beyond}: do not rely on these "
        "probabilities.",
    ),
    UNTESTED: (
        Standing.UNKNOWN,
        "Whether {unit} perturbed in {genes} can be recognised could not be tested: too few have "
        "the label, or too few like them lack it.",
    ),
}
_DEFINING = "Each of these defines a subtype, whose marks cannot be told from its effects: {genes}."
_MAY_BE_SUBTYPE = (
    "The {unit} perturbed in {genes} were not shown to differ from others of their own subtype, so "
    "no other is said to look like them."
)
# Beside `drivers`, which judges these genes all the same.
_BY_DNA = (
    "Expression does not recognise single mutants of {genes}. So they have no suspects, and "
    "their variants are judged by the DNA alone."
)
_NOT_VALIDATED = "The calls for {genes} were not cross-validated, so their worth is not known."


def nempi_tables(nempi: Perturbations, is_judged: bool) -> dict[str, pd.DataFrame]:
    """Whether a gene acts `is_judged` by `screen` or `drivers`, if one of them has run."""
    table = nempi.accuracy.rename_axis("gene").reset_index()
    for name in table.columns.intersection(["p_value", "effects_p_value"]):
        table[name] = table[name].clip(SMALLEST_P)
    if is_judged:
        table = table.drop(columns=["has_effects", "effects_p_value"], errors="ignore")
    if not nempi.held_fixed:
        table = table.loc[:, ~table.columns.str.startswith("confounders_")]
    if table["subtype_share"].isna().all():
        table = table.drop(columns=["specific", "defines_subtype"])
    ranks = table["trust"].map(list(_TRUST).index)
    table = table.iloc[np.lexsort((ranks, ~has_calls(nempi.accuracy).to_numpy()))]
    if nempi.are_new:
        return {"trust": table}
    return {"trust": table, "edges": network_edges(nempi.phi, nempi.edges)}


def shift_source(result: ShiftResult, collection: str) -> str:
    return "activities" if result.method == REGULONS else f"the collection {collection}"


def shift_table(findings: Findings) -> pd.DataFrame:
    table = stacked(
        shifts.shift.rename_axis("gene").reset_index().assign(source=shift_source(shifts, name))
        for name, shifts in findings.shift.items()
    )
    return table.assign(call=table["call"].where(table["p_value"].notna(), NOT_SCORED))


def nempi_sentences(findings: Findings) -> Iterator[Sentence]:
    if not (nempi := findings.nempi):
        return
    accuracy, fixed = nempi.accuracy, listed(nempi.held_fixed)
    words = {
        "unit": findings.cohort.unit,
        "held": f", with {fixed} held fixed" if fixed else "",
        "beyond": f" better than by {fixed} alone" if fixed else "",
    }
    sentences = _TRUST if nempi.validated else {UNTESTED: (Standing.UNKNOWN, _NOT_VALIDATED)}
    if findings.drivers and nempi.validated:
        sentences = sentences | {"none": (Standing.UNKNOWN, _BY_DNA)}
    is_open = may_be_subtype(accuracy)
    groups = [
        ((accuracy["trust"] == trust) & ~is_open, *sentence)
        for trust, sentence in sentences.items()
    ]
    groups += [
        (accuracy["defines_subtype"], Standing.BELIEVED, _DEFINING),
        (is_open, Standing.UNKNOWN, _MAY_BE_SUBTYPE),
    ]
    for chosen, standing, text in groups:
        if chosen.any():
            is_specific = set(accuracy["specific"][chosen]) == {"yes"}
            words["within"] = ", even within a subtype" * is_specific
            yield say(standing, "trust", text, genes=gene_links(accuracy.index[chosen]), **words)


def shift_sentences(tables: Tables) -> Iterator[Sentence]:
    """SHIFT is one line of evidence for a role, and speaks alone only without `drivers`."""
    if "shifts" not in tables or "roles" in tables:
        return
    # As in patients.tsv, a gene's call is that of the first result that scored it.
    table = tables["shifts"].sort_values("call", key=lambda call: call == NOT_SCORED, kind="stable")
    calls = table.drop_duplicates("gene").set_index("gene")["call"]
    for call in ("loss", "gain"):
        if len(genes := calls.index[calls == call]):
            text = "SHIFT alone points to a {} of function in {}."
            yield say(Standing.UNCERTAIN, "shift", text, call, gene_links(genes))
    if len(genes := calls.index[~calls.isin(["loss", "gain"])]):
        yield say(Standing.UNKNOWN, "shift", "SHIFT makes no call for {}.", gene_links(genes))
