"""The tables of targets and guides, with what was found of each in words."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pertinfer.data.cohort import CONTROL
from pertinfer.errors import counted
from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.composition import COMPOSITION_LEVEL
from pertinfer.screen.design import MANY_TARGETS, parts_of
from pertinfer.screen.discoveries import Q_LEVEL
from pertinfer.screen.findings import KNOCK_DOWN_LEVEL, NOTABLE_CHANGE, POWER, Findings
from pertinfer.screen.pairs import NO_CHANGE
from pertinfer.screen.plan import Plan
from pertinfer.screen.responses import Responses
from pertinfer.screen.testing import Tests
from pertinfer.settings import Side

TOO_FEW_CELLS = "too few cells"  # a guide's flag
# A guide barely acts if its cells' mean strength is under this share of its strongest sibling's.
WEAK_GUIDE = 0.5
LEAST_OWN_GENES = 2  # that a guide alone changes, before it is flagged
MOST_BROKEN = 0.25  # the share of a target's cells, before their loss is said
WIDEST_INTERVAL = 0.5  # of a responding share that is stated
MOST_NAMED = 3  # paired genes in a verdict
SHARES = ["share_responding", "share_lower_95", "share_upper_95"]


def target_table(plan: Plan, findings: Findings, responses: Responses) -> pd.DataFrame:
    table, guides = findings.targets.copy(), findings.tests.guides
    named = guides["gene"][guides["guide"] != ""].value_counts()
    table.insert(1, "guides", named.reindex(table.index, fill_value=0))
    shares = _at_least_the_fall(responses.shares, table)
    table.insert(5, SHARES[0], shares[:, 0])
    table[SHARES[1:]] = shares[:, 1:]
    table["broken_cells"] = plan.broken.reindex(table.index, fill_value=0)
    table["group"] = table.pop("group") if "group" in table else ""
    shifts = _of_states(plan.tables.get("states"))
    if "states" in plan.tables:
        table["shifts_states"] = table.index.isin(shifts)
    depleted, pairs = (
        _of_abundance(plan.tables.get("abundance")),
        _of_pairs(findings, plan.scope.side),
    )
    within = " within states" * ("states" in plan.tables)
    caution = " Its batch, condition or state has too few other cells, which hides effects."
    is_open = plan.design.is_relative and len(table) < MANY_TARGETS
    relative = " Without controls, that is only a difference from the few other targets." * is_open
    verdicts = [
        shifts.get(row.Index, "")
        + (pairs[row.Index] if pairs else f"{_of_genes(row, within)}; {_of_transcript(row)}.")
        + relative * row.has_effects
        + _of_conditions(row)
        + _of_cells(row)
        + _of_broken(row)
        + depleted.get(row.Index, "")
        + caution * (row.Index in plan.confounded)
        for row in table.itertuples()
    ]
    return table.assign(verdict=verdicts)


def _at_least_the_fall(shares: Floats, targets: pd.DataFrame) -> Floats:
    """Raise each responding share and its interval to the fall of the target's transcript.

    The mixture misses cells that respond only a little, but no cell loses more than all of it.
    If nothing else changes, the interval is from that fall to 1: a mild fall in all cells then
    looks like a deep one in some.
    """
    logs = targets["knock_down"].where(targets["knock_down_p_value"] < KNOCK_DOWN_LEVEL)
    reach = np.outer(targets["knock_down_error"], ndtri([0.5, 0.025, 0.975]))
    falls = 1 - 2 ** (logs.to_numpy()[:, None] - reach)
    raised = np.fmax(shares, falls)
    is_alone = (falls[:, 0] > 0) & ~targets["has_effects"].to_numpy()
    raised[is_alone, 1], raised[is_alone, 2] = falls[is_alone, 1], 1
    return np.where(shares[:, :1] > 0, raised, shares)


def shows_no_change(knock_down: Floats, error: Floats) -> Floats:
    """Whether a transcript's 99% interval excludes half of a notable change, in both directions."""
    return np.abs(knock_down) - ndtri(KNOCK_DOWN_LEVEL / 2) * error < NOTABLE_CHANGE / 2


def _change(log2: float) -> str:
    return f"by {1 - 2**log2:.0%}" if log2 < 0 else _rise(2**log2)


def _rise(factor: float) -> str:
    return f"by {factor - 1:.0%}" if factor < 2 else f"{factor:.1f}-fold"


def _of_genes(row: pd.Series, within: str) -> str:
    smallest = f"a {2**row.detectable_change:.1f}-fold change of a well-measured gene"
    if row.has_effects and row.changed_genes:
        return f"It changes {counted(row.changed_genes, 'gene')}{within}"
    if getattr(row, "differing_genes", 0) > 0:
        return "It changes no gene clearly in all conditions together"
    if row.has_effects:
        return f"It moves other genes{within}, though no single one clearly"
    if row.changed_genes:
        return f"It may change {counted(row.changed_genes, 'gene')}{within}, but that is not sure"
    if row.detectable_change <= NOTABLE_CHANGE:
        cells = f"{row.cells:,} cells, which would have shown {smallest}"
        return f"No effect shows on other genes{within} in {cells}"
    why = f", since it would take {smallest}" if row.detectable_change > 0 else ""
    return f"Its {row.cells:,} cells cannot tell{within} whether other genes change{why}"


def _of_conditions(row: pd.Series) -> str:
    if not (genes := getattr(row, "differing_genes", 0)):
        return ""
    if np.isnan(genes):
        return " It has enough cells in no two conditions, so those are not compared."
    return f" Its effects differ between conditions, on {counted(int(genes), 'gene')}."


def _of_broken(row: pd.Series) -> str:
    is_many = row.broken_cells > MOST_BROKEN * (row.cells + row.broken_cells)
    return f" A further {row.broken_cells:,} of its cells are left out as broken." * is_many


def _of_cells(row: pd.Series) -> str:
    low, high = row.share_lower_95, row.share_upper_95
    if not row.share_responding > 0:
        return ""
    if high - low > WIDEST_INTERVAL:
        return " The data cannot tell how many of its cells respond."
    return f" Of its cells, {row.share_responding:.0%} respond ({low:.0%} to {high:.0%})."


def _of_pairs(findings: Findings, side: Side) -> dict[str, str]:
    """Say of each target what it does to its paired genes."""
    if (pairs := findings.tables.get("pairs")) is None:
        return {}
    rows, said = pairs[pairs["q_value"] < Q_LEVEL].sort_values("p_value"), {}
    changes = [
        f"{'lowers' if change < 0 else 'raises'} {gene} {_change(change)}"
        for gene, change in zip(rows["e_gene"], rows["log2_fold_change"], strict=True)
    ]
    changed = pd.Series(changes, rows["gene"], object).groupby(level=0).agg(list)
    negatives = pairs["gene"][pairs["verdict"] == NO_CHANGE[side]].value_counts()
    for row in findings.targets.itertuples():
        paired = counted(row.pairs, "paired gene")
        if own := changed.get(row.Index):
            more = len(own) - MOST_NAMED
            text = f"It {', and '.join(own[:MOST_NAMED])}" + f", and changes {more:,} more" * (
                more > 0
            )
        elif row.has_effects:
            text = "It changes a paired gene in some condition, though not clearly in all together"
        elif row.Index in negatives:
            smallest = row.detectable_change
            size = f"a rise {_change(smallest)}" if side == "up" else f"a fall {_change(-smallest)}"
            text = (
                f"{NO_CHANGE[side].capitalize()} shows in its {paired}. A twofold change would "
                f"show in {negatives[row.Index]:,}, and in the best measured even {size}"
            )
        else:
            text = f"Its {row.cells:,} cells cannot tell whether it changes its {paired}"
        said[row.Index] = text + "."
    return said


def _of_states(states: pd.DataFrame | None) -> dict[str, str]:
    """Name the clearest shift of each target that has one. Of two alike, that is the rise."""
    if states is None:
        return {}
    rows = states[states["q_value"] < COMPOSITION_LEVEL]
    gains = (rows["share"] - rows["expected_share"]).round(6)
    rows = rows.iloc[np.lexsort((-gains, -gains.abs()))].drop_duplicates("gene")
    return {
        row.gene: f"It shifts the mix of states: {row.share:.0%} of its cells are “{row.state}”, "
        f"where {row.expected_share:.0%} are expected. "
        for row in rows.itertuples()
    }


def _of_abundance(abundance: pd.DataFrame | None) -> dict[str, str]:
    rows = () if abundance is None else abundance[abundance["verdict"] != ""].itertuples()
    return {
        row.gene: f" Its cells are {row.verdict}: {row.cells:,}, where the library leads one to "
        f"expect {row.expected_cells:,.0f}."
        for row in rows
    }


def _of_transcript(row: pd.Series) -> str:
    if np.isnan(row.knock_down):
        is_combination = len(parts_of(row.Index)) > 1
        return (
            "its transcripts are among the effects, if measured"
            if is_combination
            else "its transcript is not measured"
        )
    if row.knock_down_p_value < KNOCK_DOWN_LEVEL:
        return (
            f"its transcript {'falls' if row.knock_down < 0 else 'rises'} {_change(row.knock_down)}"
        )
    if shows_no_change(row.knock_down, row.knock_down_error):
        return "its transcript shows no change"
    fall = 1 - 2 ** ((ndtri(KNOCK_DOWN_LEVEL / 2) - ndtri(POWER)) * row.knock_down_error)
    return f"its transcript would have had to fall by {fall:.0%} to show"


def guide_table(tests: Tests, cells: pd.DataFrame, controls: pd.DataFrame) -> pd.DataFrame:
    """cells: a row per cell and guide, with its `probability` and `strength`."""
    by_guide = cells.groupby(["gene", "guide"])
    table = tests.guides.set_index(["gene", "guide"]).assign(
        share_responding=by_guide["probability"].mean(), strength=by_guide["strength"].mean()
    )
    error = by_guide["strength"].sem().reindex(table.index).where(table["changed_genes"].notna())
    is_off_target = table["own_genes"] >= LEAST_OWN_GENES
    best = (table["strength"] - error).mask(is_off_target).groupby("gene").transform("max")
    is_weak = (table["strength"] < WEAK_GUIDE * best) & (
        table["strength"] + ndtri(0.999) * error < best
    )
    flags = np.select(
        [table["changed_genes"].isna(), is_off_target, is_weak],
        [
            TOO_FEW_CELLS,
            "has effects that its siblings lack",
            "much weaker than its strongest sibling",
        ],
        "",
    )
    table = table.drop(columns="own_genes").assign(flag=flags).reset_index()
    return pd.concat(
        [table[table["guide"] != ""], controls.assign(gene=CONTROL)], ignore_index=True
    )
