"""Bulk samples as the report shows them: a row per sample and gene, and one per sample."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from pertinfer.data.types import LESIONS
from pertinfer.nempi.accuracy import UNTESTED
from pertinfer.nempi.validation import CALL
from pertinfer.report.activities import extreme_names
from pertinfer.report.findings import Findings
from pertinfer.report.observed import LESION_WORDS, NOT_SEQUENCED
from pertinfer.report.words import (
    Sentence,
    Standing,
    Tables,
    count_link,
    named,
    page_link,
    rows_of,
    say,
)

UNEXPLAINED, CONTRADICTED = "looks perturbed, no known lesion", "label contradicted"
NO_LESION, LOOKS_PERTURBED = "no known lesion", "looks perturbed"


def calls_table(patients: pd.DataFrame, are_new: bool) -> pd.DataFrame:
    seen = patients[patients.columns.intersection(["mutation", "label", *LESIONS])].to_numpy(object)
    lesions = [tuple(word for word in row if word in LESION_WORDS) for row in seen]
    table = patients.assign(
        lesion=[found or (NO_LESION,) for found in lesions],
        has_lesion=np.array(list(map(bool, lesions)), bool),
    ).astype({"sample": str})
    hit = _genes_by_sample(table[table["has_lesion"]]).to_dict()
    table["others"] = [
        tuple(other for other in hit.get(sample, ()) if other != gene)
        for sample, gene in zip(table["sample"], table["gene"], strict=True)
    ]
    if "probability" not in table:
        return table
    is_high = table["probability"] > CALL
    is_label = np.array([not {"mutated", "labelled"}.isdisjoint(found) for found in lesions], bool)
    is_judged = np.bool_("explanation" in table)  # `drivers` has then named all the suspects
    calls = {
        **_verdicts(table, "variant_verdict", "mutated"),
        **_verdicts(table, "explanation", "suspect"),
        "no call: the gene could not be tested": table["trust"] == UNTESTED,
        "no call: the gene cannot be recognised": table["trust"] == "none",
        "no call: the gene may only mark a subtype": table["may_be_subtype"].eq(True),
        "no call: too little expression data": table["probability"].isna(),
        LOOKS_PERTURBED: is_high & are_new,
        CONTRADICTED: table["label_contradicted"],
        UNEXPLAINED: table["perturbed_without_lesion"],
        "looks perturbed, has a lesion": is_high & table["has_lesion"] & (is_label | ~is_judged),
        "no call: as high as is usual for samples like it": is_high,
        "no call: NEMπ did not learn this kind of lesion": table["has_lesion"] & ~is_label,
    }
    table["call"] = np.select(list(calls.values()), list(calls), "does not look perturbed")
    return table


def _verdicts(table: pd.DataFrame, column: str, word: str) -> dict[str, pd.Series]:
    """Tell the rows of each verdict that `drivers` gave, if it ran."""
    found = table[column].dropna().unique() if column in table else ()
    return {f"{word}: {verdict}": table[column] == verdict for verdict in found}


def _genes_by_sample(rows: pd.DataFrame) -> pd.Series:
    return rows["gene"].astype(object).groupby(rows["sample"]).agg(tuple)


def group_column(name: str) -> str:
    """The key of a clinical group in `samples`, which keeps a user's name apart from ours."""
    return f"group:{name}"


def samples_table(findings: Findings, tables: Tables) -> pd.DataFrame:
    table = pd.DataFrame(index=findings.samples.astype(str).rename("sample"))
    if (calls := tables.get("calls")) is not None:
        table["lesions"] = _genes_by_sample(calls[calls["has_lesion"]])
        if findings.nempi and findings.nempi.are_new:
            table["resembles"] = _genes_by_sample(calls[calls["call"] == LOOKS_PERTURBED])
        elif "suspects" in tables:
            table["resembles"] = _genes_by_sample(tables["suspects"])
        elif "call" in calls:
            table["unexplained"] = _genes_by_sample(calls[calls["call"] == UNEXPLAINED])
    for method, rows in tables["changes"].groupby("method") if "changes" in tables else ():
        table[f"changed_by_{method}"] = (
            rows["sample"].value_counts().reindex(table.index, fill_value=0)
        )
    if findings.activity:
        table = table.join(extreme_names(findings.activity))
    groups = findings.groups.rename(index=str, columns=group_column)
    return table.join(groups).reset_index()


def _by_gene(tables: Tables, call: str) -> Markup:
    """Count each gene's samples with this call."""
    genes = rows_of(tables, "calls", call=call)["gene"].value_counts().index
    counts = (count_link(tables, "calls", "sample", gene=one, call=call) for one in genes)
    return named(map(Markup("{} in {}").format, map(page_link, genes), counts))


def call_sentences(tables: Tables) -> Iterator[Sentence]:
    if "call" not in tables.get("calls", ()):
        return
    if len(rows_of(tables, "calls", call=LOOKS_PERTURBED)):
        text = "By expression alone, a gene looks perturbed: {}."
        yield say(Standing.UNCERTAIN, "calls", text, _by_gene(tables, LOOKS_PERTURBED))
    if len(rows := rows_of(tables, "calls", call=UNEXPLAINED)):
        text = "A gene looks perturbed with no known lesion: {}."
        unsequenced = ""
        if "mutation" in rows and (rows["mutation"] == NOT_SEQUENCED).any():
            text += " In {} of these cases the sample was not sequenced."
            unsequenced = count_link(tables, "calls", call=UNEXPLAINED, mutation=NOT_SEQUENCED)
        yield say(Standing.UNCERTAIN, "calls", text, _by_gene(tables, UNEXPLAINED), unsequenced)
    if (tables["calls"]["call"] == CONTRADICTED).any():
        text = "Expression speaks against {}: a lesion there may be a passenger."
        yield say(
            Standing.UNCERTAIN,
            "calls",
            text,
            count_link(tables, "calls", "label", call=CONTRADICTED),
        )
