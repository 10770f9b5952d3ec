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

_LEAST_P_VALUE = 1e-300  # smaller ones are rounded to zero
_TRUST = {
    "good": (
        Standing.BELIEVED,
        "Expression shows well which {unit} are perturbed in {genes}{held}.",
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
_SPECIFIC = "The {unit} perturbed in {genes} differ from others of their own subtype."
_DEFINING = "Each of these defines a subtype, whose marks cannot be told from its effects: {genes}."
_MAY_BE_SUBTYPE = (
    "The {unit} perturbed in {genes} were not shown to differ from others of their own subtype, so "
    "no call is made."
)
_NOT_VALIDATED = "The calls for {genes} were not cross-validated, so their worth is not known."
_EFFECTS = {
    "yes": (Standing.BELIEVED, "Effects on expression show for {}{}."),
    "no": (Standing.UNKNOWN, "No effect was found for {}{}."),
    UNTESTED: (Standing.UNKNOWN, "Effects could not be tested for {}{}."),
}


def nempi_tables(nempi: Perturbations, beside_screen: bool) -> dict[str, pd.DataFrame]:
    table = nempi.accuracy.rename_axis("gene").reset_index()
    for name in table.columns.intersection(["p_value", "effects_p_value"]):
        table[name] = table[name].clip(_LEAST_P_VALUE)
    if beside_screen:  # whose own test of effects, unlike this, leaves out the target's transcript
        table = table.drop(columns=["has_effects", "effects_p_value"], errors="ignore")
    if not nempi.held_fixed:
        table = table.loc[:, ~table.columns.str.startswith("confounders_")]
    if table["subtype_share"].isna().all():
        table = table.drop(columns=["specific", "defines_subtype"])
    ranks = table["trust"].map(list(_TRUST).index)
    table = table.iloc[np.lexsort((ranks, ~has_calls(nempi.accuracy).to_numpy()))]
    return {"trust": table, "edges": network_edges(nempi.phi, nempi.edges)}


def shift_source(result: ShiftResult, collection: str) -> str:
    return "activities" if result.method == REGULONS else f"the collection {collection}"


def shift_tables(findings: Findings) -> dict[str, pd.DataFrame]:
    table = stacked(
        shifts.shift.rename_axis("gene").reset_index().assign(source=shift_source(shifts, name))
        for name, shifts in findings.shift.items()
    )
    tables = {
        "shifts": table.assign(call=table["call"].where(table["p_value"].notna(), NOT_SCORED))
    }
    if "truncating_share" in table and table["truncating_share"].notna().any():
        rows = table.dropna(subset="truncating_share").drop_duplicates("gene")
        recurs = (rows["hotspot_share"] * rows["mutants"]).round() >= 2
        tables["spectrum"] = rows.assign(
            **{name: rows[name].where(recurs) for name in ("hotspot", "hotspot_share")}
        )
    return tables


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
    is_open = may_be_subtype(accuracy)
    for chosen, standing, text in (
        (accuracy["specific"] == "yes", Standing.BELIEVED, _SPECIFIC),
        (accuracy["defines_subtype"], Standing.BELIEVED, _DEFINING),
        (is_open, Standing.UNKNOWN, _MAY_BE_SUBTYPE),
    ):
        if chosen.any():
            yield say(standing, "trust", text, genes=gene_links(accuracy.index[chosen]), **words)
    accuracy = accuracy[~is_open]
    for trust, (standing, text) in sentences.items():
        if len(genes := accuracy.index[accuracy["trust"] == trust]):
            yield say(standing, "trust", text, genes=gene_links(genes), **words)
    # A screen's own tests come first.
    if not findings.screen:
        effects, kind = (
            accuracy["has_effects"],
            "mutations of " * findings.are_mutations(accuracy.index),
        )
        if nempi.validated:  # of a gene too rare to validate, finding no effect is no finding
            effects = effects[(effects != "no") | (accuracy["trust"] != UNTESTED)]
        for answer, (standing, text) in _EFFECTS.items():
            if len(genes := effects.index[effects == answer]):
                yield say(standing, "trust", text, kind, gene_links(genes))


def shift_sentences(tables: Tables) -> Iterator[Sentence]:
    if (table := tables.get("shifts")) is None:
        return
    called = table[table["call"].isin(["loss", "gain"])]
    is_disputed = called.groupby("gene")["call"].transform("nunique") > 1
    for call, rows in called[~is_disputed].groupby("call", sort=False):
        text = "Mutations of {} act as a {} of function."
        yield say(Standing.BELIEVED, "shift", text, gene_links(rows["gene"].unique()), call)
    if is_disputed.any():
        text = "Whether mutations of {} are a loss or a gain depends on the network."
        yield say(Standing.UNKNOWN, "shift", text, gene_links(called["gene"][is_disputed].unique()))
    if len(rest := table["gene"][~table["gene"].isin(called["gene"])].unique()):
        text = "No loss or gain of function is called for {}."
        yield say(Standing.UNKNOWN, "shift", text, gene_links(rest))
