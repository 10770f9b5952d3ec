"""Pathways as the report shows them: where each is changed, and by which genes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pertinfer import activity
from pertinfer.activity.model import FOOTPRINTS, ROW_NAMES, as_read_by
from pertinfer.paradigm.result import Fitted
from pertinfer.paradigm.significance import LEVEL
from pertinfer.report.behind import behind_changes, weightiest
from pertinfer.report.findings import Findings
from pertinfer.report.words import (
    Sentence,
    Standing,
    Tables,
    count_link,
    page_link,
    rows_of,
    say,
    stacked,
)

PARADIGM, FOOTPRINT = "PARADIGM", "footprint"  # the methods, as the page names them


def footprint_name(name: str) -> str:
    return f"{name} (footprint)"


def activity_names(names: pd.Series, kinds: pd.Series) -> pd.Series:
    """What the pages of regulators and footprints are called. `kinds` are as in the results."""
    return names.mask(kinds == ROW_NAMES[FOOTPRINTS], names.map(footprint_name))


def pathway_names(findings: Findings) -> dict[str, pd.Series]:
    """By collection and pathway, what its page is called: its title, if no other has that."""
    parts = {
        collection: pd.Series({one.name: one.title or one.name for one in found.model.pathways})
        for collection, found in findings.paradigm.items()
    }
    if not parts:
        return {}
    titles = pd.concat(parts)
    # Genes and pathways share their links, so a title that could be a gene's name is unclear too.
    genes = {
        gene
        for found in findings.paradigm.values()
        for one in found.model.pathways
        for gene in one.genes
    }
    is_gene = titles.isin([*genes, *findings.genes]) | titles.str.fullmatch(r"[A-Z0-9-]+")
    is_unclear = titles.duplicated(keep=False) | is_gene
    titles = titles.astype(object)
    titles[is_unclear] = [
        f"{title} ({collection})" if title == name else f"{title} ({collection}, {name})"
        for (collection, name), title in titles[is_unclear].items()
    ]
    return {collection: titles[collection] for collection in parts}


def pathway_tables(findings: Findings) -> dict[str, pd.DataFrame]:
    rankings, changes, members = [], [], []
    if findings.activity and FOOTPRINTS in findings.activity.activities:
        changes.append(_footprint_changes(findings.activity))
        members.append(_footprint_members(findings.activity))
    for collection, names in pathway_names(findings).items():
        found = findings.paradigm[collection]
        genes = pd.Series({one.name: tuple(sorted(set(one.genes))) for one in found.model.pathways})
        members.append(pd.DataFrame({"pathway": names, "gene": genes}).explode("gene").dropna())
        ranking = found.pathways.assign(pathway=names, genes=genes, id=found.pathways.index)
        ranking["measured"] = ~ranking["poorly_measured"]
        if len(findings.paradigm) > 1:
            ranking["collection"] = collection
        if found.is_tested:
            changes.append(own := _paradigm_changes(found, ranking))
            ranking = _with_counts(ranking, own)
        rankings.append(ranking)
    tables = {}
    if rankings:
        table = stacked(rankings)
        order = [name for name in ("measured", "changed") if name in table]
        tables["pathways"] = table.sort_values(order, ascending=False, kind="stable")
    if changes:
        tables["changes"] = stacked(changes).sort_values(
            ["measured", "q_value"], ascending=[False, True], kind="stable"
        )
    if members:
        tables["members"] = _with_weights(stacked(members), tables.get("changes"))
    return tables


def _paradigm_changes(found: Fitted, ranking: pd.DataFrame) -> pd.DataFrame:
    behind = behind_changes(found.model.pathways, found.pathway_by_sample, found.ipa)
    rows = found.pathway_by_sample.loc[behind.index, ["direction", "q_value"]].join(behind)
    rows = rows.reset_index(names=["name", "sample"]).astype({"sample": str})
    return rows.join(ranking[["pathway", "measured"]], on="name").assign(method=PARADIGM)


def _with_counts(ranking: pd.DataFrame, changes: pd.DataFrame) -> pd.DataFrame:
    def counts(rows: pd.DataFrame) -> pd.Series:
        return rows["name"].value_counts().reindex(ranking.index, fill_value=0)

    ways = {way: counts(changes[changes["direction"] == way]) for way in ("up", "down")}
    return ranking.assign(changed=counts(changes), is_changed=counts(changes) > 0, **ways)


def changed_activities(result: activity.Result, kind: str) -> pd.DataFrame:
    """A row per `name` and `sample` in which it is changed, the clearest first."""
    values, q_values = result.activities[kind].values, result.q_values[kind].to_numpy()
    rows, columns = np.nonzero(q_values <= LEVEL)
    found = values.to_numpy(float)[rows, columns]
    table = {
        "name": values.index[rows],
        "sample": values.columns[columns].astype(str),
        "direction": np.where(found > 0, "up", "down"),
        "activity": found,
        "q_value": q_values[rows, columns],
        "supported": result.summary[kind]["supported"].to_numpy()[rows],
    }
    return pd.DataFrame(table).sort_values("q_value", kind="stable", ignore_index=True)


def _footprint_changes(result: activity.Result) -> pd.DataFrame:
    table = changed_activities(result, FOOTPRINTS)
    factors, scores = result.model.factors[FOOTPRINTS], as_read_by(FOOTPRINTS, result.scores)
    genes, samples = np.array(scores.genes, object), pd.Index(scores.samples).astype(str)
    behind = [weightiest(pd.DataFrame())]
    for name, rows in table.groupby("name"):
        edges = slice(*factors.starts[factors.names.index(name) :][:2])
        targets = factors.targets[edges]
        own = scores.targets[np.ix_(targets, samples.get_indexer(rows["sample"]))]
        parts = pd.DataFrame(own * factors.weights[edges, None], genes[targets], rows.index)
        behind.append(weightiest(parts))
    table = table.join(pd.concat(behind))
    return table.assign(pathway=table["name"].map(footprint_name), method=FOOTPRINT, measured=True)


def _footprint_members(result: activity.Result) -> pd.DataFrame:
    factors = result.model.factors[FOOTPRINTS]
    names = np.repeat(list(map(footprint_name, factors.names)), np.diff(factors.starts))
    return pd.DataFrame({"pathway": names, "gene": np.array(result.scores.genes)[factors.targets]})


def _with_weights(members: pd.DataFrame, changes: pd.DataFrame | None) -> pd.DataFrame:
    """How often each gene is behind a change of its pathway, the commonest first."""
    if changes is None:
        return members
    pairs, counts = pd.MultiIndex.from_frame(members), {}
    for name, column in (("raises", "raising"), ("lowers", "lowering")):
        found = changes.explode(column).value_counts(["pathway", column])
        counts[name] = found.reindex(pairs, fill_value=0).to_numpy()
    order = np.argsort(-counts["raises"] - counts["lowers"], kind="stable")
    return members.assign(**counts).iloc[order]


def pathway_sentences(findings: Findings, tables: Tables) -> Iterator[Sentence]:
    if "pathways" not in tables:
        return
    unit, total = findings.cohort.unit[:-1], count_link(tables, "pathways", "pathway")
    for collection, found in findings.paradigm.items():
        if not found.is_tested:
            text = "The pathways of the collection “{}” are ranked, but were not tested."
            yield say(Standing.UNKNOWN, "pathways", text, collection)
    if "changed" in tables["pathways"]:
        chosen = {"measured": True, "is_changed": True}
        if len(rows := rows_of(tables, "pathways", **chosen)):
            first = rows["pathway"].iloc[0]
            yield say(
                Standing.UNCERTAIN,
                "pathways",
                "PARADIGM finds {} with enough measured genes changed in some {unit}. Most often "
                "it is {}, in {}.",
                count_link(tables, "pathways", "pathway", **chosen),
                page_link(first, "pathway"),
                count_link(tables, "changes", unit, pathway=first),
                unit=unit,
            )
        else:
            text = "PARADIGM finds no well measured pathway changed in any {}."
            yield say(Standing.UNKNOWN, "pathways", text, unit)
    if not tables["pathways"]["measured"].all():
        text = "In {} of the {}, under half the genes have expression data."
        poor = count_link(tables, "pathways", measured=False)
        yield say(Standing.UNKNOWN, "pathways", text, poor, total)
