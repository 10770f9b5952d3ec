"""A screen's targets, guides and effects as the report shows them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from pertinfer import screen
from pertinfer.activity.model import FOOTPRINTS, ROW_NAMES
from pertinfer.errors import counted
from pertinfer.plots.screens import strongest_first
from pertinfer.report.pathways import activity_names
from pertinfer.report.screen_designs import design_sentences, design_tables
from pertinfer.report.words import (
    Sentence,
    Standing,
    Tables,
    count_link,
    gene_links,
    named,
    page_link,
    rows_of,
    say,
)
from pertinfer.screen.calibration import fails_check, share_below_level
from pertinfer.screen.discoveries import Q_LEVEL
from pertinfer.screen.doubles import DEPARTURES
from pertinfer.screen.findings import KNOCK_DOWN_LEVEL
from pertinfer.screen.verdicts import TOO_FEW_CELLS, WIDEST_INTERVAL, shows_no_change

ACTIVITY_LEVEL = 0.05
_MOST_GROUPS, _MOST_REGULATED, _MOST_NAMED = 3, 5, 12
_UNREMARKABLE = ("", TOO_FEW_CELLS)  # flags


def screen_tables(result: screen.Result) -> dict[str, pd.DataFrame]:
    targets = strongest_first(result.targets).sort_values(
        "has_effects", ascending=False, kind="stable"
    )
    is_clear, change = targets["knock_down_p_value"] < KNOCK_DOWN_LEVEL, targets["knock_down"]
    is_double = targets.index.str.strip("+").str.contains("+", regex=False) & change.isna()
    states = {
        "a double": is_double,
        "not measured": change.isna(),
        "unchanged": ~is_clear & shows_no_change(change, targets["knock_down_error"]),
        "cannot tell": ~is_clear,
        "falls": change < 0,
    }
    is_open = targets["share_upper_95"] - targets["share_lower_95"] > WIDEST_INTERVAL
    departs = result.doubles["verdict"].isin(DEPARTURES)
    return {
        "targets": targets.assign(
            transcript=np.select(list(states.values()), list(states), "rises"),
            responds=(targets["share_responding"] > 0) & ~is_open,
        ).reset_index(),
        "guides": _guides(result.guides[: None if targets["guides"].any() else 0], targets.index),
        "changed": _changed_genes(
            result.effects[: None if result.pairs is None else 0], targets.index
        ),
        "regulation": _changed_activities(result.activities, targets.index),
        "programmes": _programmes(result),
        "doubles": result.doubles.assign(departs=departs),
        **design_tables(result),
    }


def _clearest_first(rows: pd.DataFrame, size: str, targets: pd.Index) -> pd.DataFrame:
    """Within each target. The smallest p-values are all zero, so their sizes decide."""
    keys = -rows[size].abs(), rows["p_value"], targets.get_indexer(rows["gene"])
    return rows.iloc[np.lexsort(keys)]


def _changed_genes(effects: pd.DataFrame, targets: pd.Index) -> pd.DataFrame:
    """Without the targets' own transcripts, as `targets.tsv` counts them."""
    rows = effects[effects["q_value"] < Q_LEVEL].astype({"gene": str, "e_gene": str})
    pairs = zip(rows["gene"].tolist(), rows["e_gene"].tolist(), strict=True)
    is_other = np.array([gene not in target.split("+") for target, gene in pairs], bool)
    rows = _clearest_first(rows[is_other], "log2_fold_change", targets)
    return rows.assign(direction=np.where(rows["log2_fold_change"] > 0, "up", "down"))


def _changed_activities(activities: pd.DataFrame, targets: pd.Index) -> pd.DataFrame:
    if activities.empty:
        return activities
    rows = _clearest_first(activities[activities["q_value"] < ACTIVITY_LEVEL], "activity", targets)
    return rows.assign(
        name=activity_names(rows["name"], rows["kind"]),
        direction=np.where(rows["activity"] > 0, "up", "down"),
        specific=rows["specific_p_value"] < ACTIVITY_LEVEL,
    )


def _programmes(result: screen.Result) -> pd.DataFrame:
    """A row for each, with its strongest targets and genes."""

    def names(rows: pd.DataFrame, column: str) -> pd.Series:
        return rows.groupby("programme")[column].agg(lambda names: tuple(names[:_MOST_NAMED]))

    targets, genes = result.programme_targets, result.programme_genes
    if targets.empty:
        return pd.DataFrame()
    is_up = genes["log2_fold_change"] > 0
    columns = {
        "targets": names(targets[targets["strength"] > 0], "gene"),
        "opposed": names(targets[targets["strength"] < 0], "gene"),
        "genes": genes.groupby("programme").size(),
        "up": names(genes[is_up], "e_gene"),
        "down": names(genes[~is_up], "e_gene"),
    }
    return pd.DataFrame(columns).rename_axis("programme").reset_index()


def _guides(guides: pd.DataFrame, targets: pd.Index) -> pd.DataFrame:
    """Flagged ones first, and controls last."""
    guides, places = guides.fillna({"flag": ""}), targets.get_indexer(guides["gene"])
    return guides.iloc[np.lexsort((places, places < 0, guides["flag"].isin(_UNREMARKABLE)))]


def calibration_sentence(result: screen.Result) -> str:
    if (share := share_below_level(result.calibration)) is None:
        return "The controls give too few tests to check the p-values: treat them with caution."
    found = f"{share:.1%} of the controls' own tests fall below 0.05, where 5% should"
    if fails_check(result.calibration):
        return f"Do not take the p-values at face value: {found}. Name what differs as a batch."
    row = result.calibration[np.isclose(result.calibration["level"], Q_LEVEL)].dropna()
    if row.empty:
        return f"The p-values pass their check: {found}."
    groups, false, all_ = row[["groups", "control_discoveries", "discoveries"]].iloc[0].astype(int)
    return (
        f"The p-values pass their check: {found}. At q < {Q_LEVEL}, {groups:,} groups of controls "
        f"have {counted(false, 'changed gene')}, where the targets have {all_:,}."
    )


def screen_sentences(result: screen.Result, tables: Tables) -> Iterator[Sentence]:
    """Nothing is believed unless the p-values pass their check."""
    is_doubtful = share_below_level(result.calibration) is None or fails_check(result.calibration)
    found = Standing.UNCERTAIN if is_doubtful else Standing.BELIEVED
    yield say(found, "calibration", "{}", calibration_sentence(result))
    yield from design_sentences(result, tables, found)
    if result.pairs is None:
        yield from _of_targets(tables, found)
    if "guides" in tables:
        for flag, rows in tables["guides"].groupby("flag"):
            if flag not in _UNREMARKABLE:
                count = count_link(tables, "guides", "guide", flag=flag)
                yield say(
                    Standing.UNCERTAIN,
                    "guides",
                    "Flagged “{}”: {} ({}).",
                    flag,
                    count,
                    named(rows["guide"]),
                )
    if "doubles" in tables:
        for departs, standing, text in (
            (True, found, "The sum of the two single targets does not explain {}."),
            (False, Standing.UNKNOWN, "No departure from the sum of its two targets shows for {}."),
        ):
            if len(rows_of(tables, "doubles", departs=departs)):
                count = count_link(tables, "doubles", "double", departs=departs)
                yield say(standing, "doubles", text, count)
    if "regulation" in tables and len(rows := rows_of(tables, "regulation", specific=True)):
        best = (
            Markup("{} turns {} {}").format(
                page_link(row.gene),
                page_link(row.name, "pathway" if row.kind == ROW_NAMES[FOOTPRINTS] else "gene"),
                row.direction,
            )
            for row in rows.drop_duplicates("gene").head(_MOST_REGULATED).itertuples()
        )
        text = "The clearest change of a regulator or pathway, for the strongest targets: {}."
        yield say(Standing.UNCERTAIN, "regulation", text, named(best))


def _of_targets(tables: Tables, found: Standing) -> Iterator[Sentence]:
    def count(noun: str = "target", **filters: str | bool) -> Markup:
        return count_link(tables, "targets", noun, **filters)

    acting = rows_of(tables, "targets", has_effects=True)
    if len(acting):
        doubles = ", doubles included" * ("a double" in tables["targets"]["transcript"].values)
        text = f"Other genes are clearly changed by {{}} of {{}}{doubles}: {{}}."
        yield say(
            found, "targets", text, count("", has_effects=True), count(), gene_links(acting["gene"])
        )
    if len(acting) < len(tables["targets"]):
        text, idle = (
            "No other gene is clearly changed by {}: {}.",
            rows_of(tables, "targets", has_effects=False),
        )
        yield say(
            Standing.UNKNOWN, "targets", text, count(has_effects=False), gene_links(idle["gene"])
        )
    sizes = acting["group"][acting["group"].fillna("") != ""].value_counts()
    for group in sizes.index[sizes > 1][:_MOST_GROUPS]:
        members = gene_links(acting["gene"][acting["group"] == group])
        yield say(
            found, "targets", "One phenotype is shared by {}: {}.", count(group=group), members
        )
    if len(shares := acting["share_responding"][acting["responds"]]):
        low, high = (f"{share:.0%}" for share in (shares.min(), shares.max()))
        text = "Single cells respond for {} with effects: {} of their cells."
        span = low if low == high else f"{low} to {high}"
        yield say(found, "targets", text, count(has_effects=True, responds=True), span)
    for state, standing, text in (
        ("falls", found, "The target's own transcript falls for {}."),
        ("rises", found, "The target's own transcript rises for {}."),
        ("unchanged", Standing.UNKNOWN, "The target's own transcript shows no change for {}."),
        ("cannot tell", Standing.UNKNOWN, "The own transcript is measured too poorly for {}."),
        ("not measured", Standing.UNKNOWN, "The target's own transcript is not measured for {}."),
    ):
        if (tables["targets"]["transcript"] == state).any():
            yield say(standing, "targets", text, count(transcript=state))
