"""Activities and their associations as the report shows them."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from pertinfer import activity
from pertinfer.activity.associations import LABELLED, with_verdicts
from pertinfer.activity.model import FOOTPRINTS, REGULATORS, ROW_NAMES
from pertinfer.data.p_genes import gene_of
from pertinfer.paradigm.significance import LEVEL
from pertinfer.plots.activities import with_support
from pertinfer.report.findings import Findings
from pertinfer.report.pathways import (
    FOOTPRINT,
    PARADIGM,
    activity_names,
    changed_activities,
    footprint_name,
    pathway_names,
)
from pertinfer.report.words import (
    Sentence,
    Standing,
    Tables,
    count_link,
    named,
    page_link,
    rows_of,
    say,
    stacked,
)

MOST_EXTREMES, EXTREME_LEVEL = 3, 0.05  # named per sample and direction, below this p-value
MOST_LISTED = 10  # on an activity's page: its weightiest genes, and its samples at either end
_MOST_SENTENCES, _MOST_NAMED = 3, 3
_REGULATOR = ROW_NAMES[REGULATORS]
_KINDS = {_REGULATOR: _REGULATOR, ROW_NAMES[FOOTPRINTS]: FOOTPRINT}


def activity_tables(findings: Findings) -> dict[str, pd.DataFrame]:
    tables = {}
    if result := findings.activity:
        tables["support"] = _support(result)
        tables["ends"] = _ends(result)
        if REGULATORS in result.activities:
            tables["regulon"] = _regulons(result)
            tables["regulators"] = changed_activities(result, REGULATORS).sort_values(
                "supported", ascending=False, kind="stable"
            )
    if (table := _associations(findings)) is not None:
        tables["variables"] = _variables(table).reset_index()
        tables["associations"] = table.dropna(subset="p_value").sort_values(
            ["significant", "supported"], ascending=False, kind="stable"
        )
    return tables


def _with_page_names(table: pd.DataFrame, column: str) -> pd.DataFrame:
    names = activity_names(table[column], table["kind"])
    return table.assign(kind=table["kind"].map(_KINDS), **{column: names})


def _associations(findings: Findings) -> pd.DataFrame | None:
    """Those of `activity` and of each collection of PARADIGM, the most significant first."""
    parts = []
    if findings.activity and findings.activity.associations is not None:
        parts.append(_with_page_names(with_support(findings.activity), "activity"))
    for collection, names in pathway_names(findings).items():
        found = findings.paradigm[collection]
        if found.associations is not None and len(found.associations):
            rows = found.associations.reset_index().assign(kind=PARADIGM)
            measured = ~rows["activity"].map(found.pathways["poorly_measured"]).astype(bool)
            parts.append(rows.assign(activity=rows["activity"].map(names), supported=measured))
    if not parts:
        return None
    table = with_verdicts(stacked(parts)).reset_index(drop=True)
    return table.assign(
        gene=table["gene"].where(table["type"] == "lesion"), by_paradigm=table["kind"] == PARADIGM
    )


def _variables(table: pd.DataFrame) -> pd.DataFrame:
    """A row per lesion, clinical column and outcome: what was tested, or why it was not."""
    groups = table.groupby("variable", sort=False)
    counts = pd.DataFrame(
        {
            "tested": groups["p_value"].count(),
            "significant": groups["significant"].sum(),
            "may_be_subtype": groups["may_be_subtype"].sum(),
            "believed": (table["significant"] & table["supported"])
            .groupby(table["variable"])
            .sum(),
        }
    )
    return groups[["type", "samples", "cases", "reason"]].first().join(counts)


def _support(result: activity.Result) -> pd.DataFrame:
    parts = {
        ROW_NAMES[kind]: table.assign(changed=(result.q_values[kind] <= LEVEL).sum(axis=1))
        for kind, table in result.summary.items()
    }
    table = _with_page_names(pd.concat(parts, names=["kind", "name"]).reset_index(), "name")
    return table.sort_values(["q_value", "changed"], ascending=[True, False], kind="stable")


def _regulons(result: activity.Result) -> pd.DataFrame:
    """List each regulator's weightiest genes, with their shares of all its weight."""
    table = result.model.factors[REGULATORS].genes_behind(result.scores.genes)
    table = table.sort_values("weight", key=abs, ascending=False, kind="stable", ignore_index=True)
    sizes = table["weight"].abs()
    table["share"] = sizes / sizes.groupby(table["name"]).transform("sum")
    return table.groupby("name").head(MOST_LISTED).sort_values("name", kind="stable")


def _ends(result: activity.Result) -> pd.DataFrame:
    """List each activity's highest samples above zero, and its lowest below, from the top down."""
    parts = []
    for kind, q_values in result.q_values.items():
        table = result.activities[kind].values
        values = table.to_numpy(float)
        for end, sign in (("highest", 1), ("lowest", -1)):
            columns = np.argsort(-sign * values, axis=1, kind="stable")[:, :MOST_LISTED][:, ::sign]
            rows, ranks = np.nonzero(sign * np.take_along_axis(values, columns, axis=1) > 0)
            at = rows, columns[rows, ranks]
            found = {"name": table.index[rows], "sample": table.columns.map(str)[at[1]], "end": end}
            found |= {"activity": values[at], "q_value": q_values.to_numpy()[at]}
            parts.append(pd.DataFrame(found).assign(kind=ROW_NAMES[kind]))
    return _with_page_names(stacked(parts), "name").sort_values("name", kind="stable")


def _extremes(
    result: activity.Result, of_footprint: Callable[[str], str]
) -> Iterator[tuple[str, pd.Series]]:
    """Per sample, the most `raised` and `lowered` names and values; supported ones, if any are."""
    summaries, p_values, parts = result.summary, result.p_values, []
    for kind, found in result.activities.items():
        supported = summaries[kind]["supported"]
        clear = found.values.where(p_values[kind] < EXTREME_LEVEL, 0)
        clear = clear[supported] if supported.any() else clear
        parts.append(clear if kind == REGULATORS else clear.rename(index=of_footprint))
    table = pd.concat(parts).rename(columns=str)
    names, values = table.index.to_numpy(), table.to_numpy(float).T
    for word, sign in (("raised", 1), ("lowered", -1)):
        best = np.argsort(-sign * values, axis=1, kind="stable")[:, :MOST_EXTREMES]
        chosen = [
            [(names[at], row[at]) for at in places if sign * row[at] > 0]
            for row, places in zip(values, best, strict=True)
        ]
        yield word, pd.Series(chosen, table.columns)


def extremes(result: activity.Result) -> pd.DataFrame:
    """As text, for the files."""
    return pd.DataFrame(
        {
            word: found.map(lambda pairs: "; ".join("{} ({:+.1f})".format(*one) for one in pairs))
            for word, found in _extremes(result, "{} pathway".format)
        }
    )


def extreme_names(result: activity.Result) -> pd.DataFrame:
    """As the names of pages."""
    found = _extremes(result, footprint_name)
    return pd.DataFrame({word: own.map(lambda pairs: tuple(dict(pairs))) for word, own in found})


def own_activities(result: activity.Result, genes: list[str]) -> dict[str, pd.DataFrame]:
    """`activity` and `activity_q_value` of the P-genes that are regulators, by samples."""
    if REGULATORS not in result.activities:
        return {}
    own = [gene for gene in genes if gene_of(gene) in result.regulators.index]
    tables = {"activity": result.regulators, "activity_q_value": result.q_values[REGULATORS]}
    return {
        name: table.loc[list(map(gene_of, own))].set_axis(own).rename(columns=str)
        for name, table in tables.items()
    }


def activity_sentences(findings: Findings, tables: Tables) -> Iterator[Sentence]:
    if "associations" in tables:
        word = "mutated" if findings.are_mutations(tables["associations"]["gene"]) else "perturbed"
        yield from _of_associations(tables, word)
        if len(rows_of(tables, "associations", kind=PARADIGM, significant=True)):
            text = "PARADIGM's pathways have {}, some perhaps only through one member gene."
            count = count_link(
                tables, "associations", "association", kind=PARADIGM, significant=True
            )
            yield say(Standing.UNCERTAIN, "associations", text, count)
    for query, text in (
        ("significant > 0 and believed == 0", "Only unsupported activities differ with {}."),
        (
            "significant == 0 and may_be_subtype > 0",
            "Activities differ with {}, but not within subtypes: the cause may be the subtype.",
        ),
        (
            "tested > 0 and significant == 0 and may_be_subtype == 0",
            "No activity clearly differs with {}.",
        ),
        ("tested == 0", "Associations could not be tested for {}."),
    ):
        if "variables" in tables and len(names := tables["variables"].query(query)["variable"]):
            yield say(Standing.UNKNOWN, "associations", text, named(names))
    if "support" in tables and not tables["support"]["supported"].all():
        text = "For {} of the {} regulators and footprints, the target genes do not move together"
        text += ", or too few are measured." if tables["support"]["p_value"].hasnans else "."
        counts = count_link(tables, "support", supported=False), count_link(tables, "support")
        yield say(Standing.UNKNOWN, "activities", text, *counts)


def _of_associations(tables: Tables, word: str) -> Iterator[Sentence]:
    """A gene's own activity comes first, as it was not picked from many; then supported ones."""
    found = rows_of(tables, "associations", significant=True)
    own = found[(found["gene"] == found["activity"]) & (found["kind"] == _REGULATOR)]
    for is_supported, rows in own.groupby("supported"):
        changes = named(
            Markup("{} is {} {}").format(
                page_link(row.activity),
                row.direction,
                f"when {word if row.lesion == LABELLED else row.lesion}",
            )
            for row in rows.itertuples()
        )
        caution = "" if is_supported else ", but may only repeat its mRNA"
        standing = Standing.BELIEVED if is_supported else Standing.UNCERTAIN
        text = "A gene's own activity differs with its lesions{}: {}."
        yield say(standing, "associations", text, caution, changes)
    believed = found[found["supported"] & ~found["by_paradigm"]]
    believed = believed[
        believed["variable"].isin(believed.drop(own.index, errors="ignore")["variable"])
    ]
    groups = list(believed.groupby("variable", sort=False))
    for variable, rows in groups[:_MOST_SENTENCES]:
        clearest = named(
            Markup("{} is {}").format(
                page_link(row.activity, "gene" if row.kind == _REGULATOR else "pathway"),
                row.direction,
            )
            for row in rows.head(_MOST_NAMED).itertuples()
        )
        chosen: dict[str, str | bool] = {
            "variable": variable,
            "by_paradigm": False,
            "significant": True,
            "supported": True,
        }
        yield say(
            Standing.BELIEVED,
            "associations",
            "Activities have {} {}: {}.",
            count_link(tables, "associations", "supported association", **chosen),
            _where(rows.iloc[0], word),
            clearest + ", and more" if len(rows) > _MOST_NAMED else clearest,
        )
    if rest := [name for name, _ in groups[_MOST_SENTENCES:]]:
        yield say(Standing.BELIEVED, "associations", "Activities also differ with {}.", named(rest))


def _where(row: pd.Series, word: str) -> str:
    """`word` is what a gene's labels are called."""
    if row["type"] == "survival":
        return f"with worse {row['variable']}"
    what = f"{row['gene']} {word}" if row["lesion"] == LABELLED else row["variable"]
    return f"with {what}" + ", beyond subtypes" * pd.notna(row["specific_q_value"])
