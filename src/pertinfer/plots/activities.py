"""The figures of regulators' and pathways' activities."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pertinfer.activity.associations import ASSOCIATION_LEVEL, with_verdicts
from pertinfer.activity.model import FOOTPRINTS, ROW_NAMES
from pertinfer.errors import counted
from pertinfer.plots.heat_maps import (
    clustered,
    colour_limit,
    draw_matrix,
    label_right,
    samples_label,
)
from pertinfer.plots.style import BLUE, RED, SIGNED_COLOURS, Plot, describe, notice, shortened

if TYPE_CHECKING:
    from pertinfer.activity import Result

_MAP_ROWS = 40  # of either kind
_ASSOCIATIONS, _PER_VARIABLE = 48, 4


def _shown(values: pd.DataFrame, errors: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """Supported rows first. All have one spread, so they are ranked by it beyond their errors."""
    spread = np.square(values / errors).mean(axis=1)
    ranked = pd.DataFrame({"supported": summary["supported"], "spread": spread})
    ranked = ranked.sort_values(["supported", "spread"], ascending=False, kind="stable")
    measured = ranked.dropna()
    return values.loc[(measured if len(measured) else ranked).index[:_MAP_ROWS]]


def activity_map(result: "Result") -> pd.DataFrame:
    """By `kind` and `activity`, clustered."""
    parts = {
        ROW_NAMES[kind]: _shown(found.values, found.errors, result.summary[kind])
        for kind, found in sorted(result.activities.items(), key=lambda one: one[0] != FOOTPRINTS)
    }
    table = pd.concat(parts, names=["kind", "activity"])
    table = table.reindex_like(clustered(table.fillna(0)))
    return table.sort_index(level="kind", sort_remaining=False, kind="stable")


def activity_plots(result: "Result") -> dict[str, Plot]:
    table, counts = activity_map(result), []
    for kind in sorted(result.activities, key=lambda kind: kind != FOOTPRINTS):
        total = len(result.activities[kind].values)
        shown = len(table.loc[ROW_NAMES[kind]])
        best = f"the {shown} most supported and variable of " * (total > shown)
        counts.append(best + counted(total, ROW_NAMES[kind]))
    data = describe(result.run.samples, table.shape[1])
    return {
        "activities": Plot(draw_activities, table, f"Activities: {', and '.join(counts)}", data),
        "associations": associations_plot(result, data),
    }


def draw_activities(table: pd.DataFrame) -> Figure:
    kinds = list(table.groupby("kind"))
    figure = Figure((9, 2.4 + 0.135 * len(table)))
    panels = figure.subplots(len(kinds), squeeze=False, height_ratios=[len(k) for _, k in kinds])
    limit = colour_limit(table.to_numpy())
    for axes, (kind, rows) in zip(panels[:, 0], kinds, strict=True):
        image = draw_matrix(axes, rows.droplevel("kind"), SIGNED_COLOURS, -limit, limit)
        axes.tick_params(labelsize=7, labelbottom=axes is panels[-1, 0])
        axes.set_ylabel(f"{kind}s".capitalize())
    panels[-1, 0].set_xlabel(samples_label(table.shape[1]))
    label = "Activity (standard deviations)"
    figure.colorbar(image, ax=panels, label=label, shrink=0.4, pad=0.02, extend="both")
    return figure


def with_support(result: "Result") -> pd.DataFrame:
    """The associations, each with whether the cohort has `supported` its activity."""
    assert result.associations is not None
    parts = {ROW_NAMES[kind]: table["supported"] for kind, table in result.summary.items()}
    supported = pd.concat(parts, names=["kind", "activity"])
    return result.associations.reset_index().join(supported, on=["kind", "activity"])


def associations_plot(result: "Result", data: str) -> Plot:
    """Each variable's best are shown, significant or not, so that one cannot crowd out the rest."""
    if result.associations is None:
        table = pd.DataFrame(columns=["variable", "kind", "activity"])
    else:
        tested = with_verdicts(with_support(result)).dropna(subset="p_value").drop(columns="reason")
        believed = tested["supported"] & tested["significant"]
        tested = pd.concat([tested[believed], tested[~believed]])
        variables = pd.Index(tested["variable"].unique()[: _ASSOCIATIONS // _PER_VARIABLE])
        tested = tested[tested["variable"].isin(variables)]
        table = tested.groupby("variable").head(max(_PER_VARIABLE, 24 // max(len(variables), 1)))
        table = table.iloc[np.argsort(variables.get_indexer(table["variable"]), kind="stable")]
    return Plot(draw_associations, table, "The strongest associations of activities", data)


def draw_associations(table: pd.DataFrame) -> Figure:
    """Hazards have another unit than differences, and so another panel."""
    if table.empty:
        return notice("No lesion, clinical column or outcome was tested.")
    groups = list(table.groupby(table["type"] == "survival"))
    figure = Figure((7.5, 1.7 + 0.6 * len(groups) + 0.16 * len(table)))
    sizes = [len(rows) for _, rows in groups]
    panels = figure.subplots(len(groups), squeeze=False, height_ratios=sizes)[:, 0]
    for axes, (is_survival, rows) in zip(panels, groups, strict=True):
        heights, colours = np.arange(len(rows)), np.where(rows["direction"] == "higher", RED, BLUE)
        fills = np.where(rows["significant"], colours, "white")
        axes.hlines(heights, rows["lower_95"], rows["upper_95"], list(colours), linewidth=1)
        axes.scatter(rows["effect"], heights, 20, fills, edgecolors=colours, zorder=3)
        axes.scatter(rows["specific_effect"], heights, 30, "black", marker="|", zorder=4)
        axes.axvline(0, color="0.6", linewidth=0.8)
        names = rows["activity"].map(shortened) + np.where(
            rows["kind"] == "pathway", " pathway", ""
        )
        axes.set_yticks(heights, names + np.where(rows["supported"], "", " †"), size=7.5)
        middles, labels = [], []
        for number, (variable, at) in enumerate(
            rows.groupby("variable", sort=False).indices.items()
        ):
            axes.axhspan(at[0] - 0.5, at[-1] + 0.5, fc="none" if number % 2 else "0.95", zorder=0)
            cases, samples = rows[["cases", "samples"]].iloc[at[0]]
            size = "" if pd.isna(cases) else f"{cases:,.0f} {'events in' if is_survival else 'of'} "
            middles.append(at.mean())
            labels.append(f"{shortened(str(variable), 32)}\n{size}{samples:,.0f} patients")
        label_right(axes, middles, labels, size=8)
        unit = (
            "log hazard ratio per standard deviation" if is_survival else "Difference in activity"
        )
        axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"{unit}, with its 95% interval")
    key = f"Filled: q < {ASSOCIATION_LEVEL}. Open: may well be chance. "
    key += "†: the cohort does not support its regulon."
    if table["specific_effect"].notna().any():
        key += (
            "\nBlack tick: the difference within subtypes. A lesion's dot is filled by that test."
        )
    figure.supxlabel(key, size=8)
    return figure
