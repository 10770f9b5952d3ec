"""The design of a screen's tests: each target's treated cells, and the reference cells.

At a low multiplicity of infection, the reference is the cells with only control guides, and a
combination of targets is a treatment of its own. At a high one, or without enough controls, it is
all cells that lack the target. Control guides, or random groups of control cells if the guides have
no names, are tested like targets as a negative control.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.cohort import CONTROL, LEAST_CONTROLS
from pertinfer.errors import InputError
from pertinfer.settings import Contrast

LEAST_CELLS = 5  # of a target, a guide or a combination
# A screen has many guides a cell if this share of its cells with a guide has a rare combination;
# or the second share, where most cells have none of the listed guides.
MANY_GUIDES, MANY_UNLISTED_GUIDES = 0.3, 0.05
MANY_TARGETS = 10  # from so many on, the median target is taken to leave each gene alone
RANDOM_GROUPS = 10  # that stand in for control guides without names


class Design(NamedTuple):
    """Cells are positions in the cohort."""

    contrast: Contrast  # `controls` or `others`
    # A row per cell and `gene`, with its `guide`. Against controls, `A+B` is a gene of its own.
    members: pd.DataFrame
    # A row per cell and control `guide`, with the `group` in which it is tested like a target.
    controls: pd.DataFrame
    # The cells that show what is unperturbed: the controls, or all.
    reference: NDArray[np.bool_]
    # Whether those consist mostly of other perturbations, so that effects are relative to them.
    is_relative: bool

    def without_controls(self, guides: list[str]) -> "Design":
        dropped = self.controls["group"].isin(guides)
        reference = self.reference.copy()
        if self.contrast == "controls":
            reference[self.controls["cell"][dropped]] = False
        return self._replace(controls=self.controls[~dropped], reference=reference)

    def without_cells(self, is_dropped: NDArray[np.bool_]) -> "Design":
        members, controls = (
            rows[~is_dropped[rows["cell"].to_numpy(int)]] for rows in (self.members, self.controls)
        )
        return self._replace(
            members=members, controls=controls, reference=self.reference & ~is_dropped
        )

    def with_targets(self, kept: pd.Series) -> "Design":
        """Those of the `kept` rows of `members` whose targets have enough cells."""
        kept = kept & (self.members.groupby("gene")["cell"].transform("nunique") >= LEAST_CELLS)
        if not kept.any():
            raise InputError(
                f"No target has {LEAST_CELLS} cells. Check that guides are named by their targets."
            )
        return self._replace(members=self.members[kept])


def parts_of(target: str) -> list[str]:
    """The genes of a combination such as `A+B`. A name may also end in a plus sign."""
    return target.split("+") if "+" in target.strip("+") else [target]


def make_design(
    guides: pd.DataFrame, cells: pd.Index, contrast: Contrast, rng: np.random.Generator
) -> Design:
    """guides: a row per `sample` and `guide`, with its `gene`."""
    rows = guides.assign(cell=cells.get_indexer(guides["sample"]))[["cell", "guide", "gene"]]
    rows = (
        rows[rows["cell"] >= 0]
        .astype({"guide": object, "gene": object})
        .sort_values(["cell", "gene", "guide"])
    )
    is_control = rows["gene"] == CONTROL
    targeted, controls = rows[~is_control], rows[is_control]
    if targeted.empty:
        raise InputError("No cell has a guide against a gene. Give the guides (--guides).")
    combined = _joined(targeted, "gene")
    pure = controls[~controls["cell"].isin(targeted["cell"])]
    has_controls = pure["cell"].nunique() >= LEAST_CONTROLS
    is_exclusive = contrast == "controls" or not _has_many_guides(rows, len(cells))
    if contrast == "auto":
        contrast = "controls" if has_controls and is_exclusive else "others"
    is_relative = contrast == "others" and is_exclusive
    is_relative &= len(combined) > len(cells) / 2 or combined.nunique() >= MANY_TARGETS
    if contrast == "controls":
        if not has_controls:
            raise InputError(
                f"{pure['cell'].nunique()} cells have only control guides, and {LEAST_CONTROLS} "
                "are needed. Name the controls, or set the contrast to 'others'."
            )
        # The guides of a combination of targets are those of its parts, however rare.
        names = _one_guide(targeted)
        if (is_several := targeted.groupby("cell")["gene"].nunique() > 1).any():
            names = names.mask(is_several, _joined(targeted, "guide"))
        targeted = pd.DataFrame({"guide": names, "gene": combined}).reset_index()
        controls = _one_guide(pure).reset_index()
    controls = _with_groups(controls, cells, rng)
    reference = np.full(len(cells), contrast == "others")
    reference[controls["cell"].to_numpy(int)] = True
    return Design(contrast, targeted, controls[["cell", "guide", "group"]], reference, is_relative)


def _with_groups(controls: pd.DataFrame, cells: pd.Index, rng: np.random.Generator) -> pd.DataFrame:
    """Named control guides are groups if there are several. Other cells are dealt at random."""
    is_named = controls["guide"] != ""
    is_named &= controls["guide"][is_named].nunique() > 1
    rest = controls[~is_named].drop_duplicates("cell")
    count = min(RANDOM_GROUPS, len(rest) // (LEAST_CONTROLS if is_named.any() else LEAST_CELLS))
    by_name = np.argsort(np.argsort(cells[rest["cell"]].map(str)))
    names = np.array([f"random controls {number + 1}" for number in range(count)] or [""], object)
    rest = rest.assign(group=names[rng.permutation(len(rest))[by_name] % len(names)])
    return pd.concat([controls[is_named].assign(group=controls["guide"][is_named]), rest])


def _one_guide(rows: pd.DataFrame) -> pd.Series:
    """Per cell its guide, or else the empty name.

    Several guides are one only if they are commoner together than alone, as on one vector.
    """
    joined = _joined(rows, "guide")
    sizes = joined.value_counts().to_dict()
    by_chance = [
        name
        for name, size in sizes.items()
        if len(parts := parts_of(name)) > 1 and size <= max(sizes.get(part, 1) for part in parts)
    ]
    return joined.mask(joined.isin(by_chance), "")


def _joined(rows: pd.DataFrame, column: str) -> pd.Series:
    """Per cell its distinct values, as in `A+B`."""
    distinct = rows.drop_duplicates(["cell", column])
    several = distinct["cell"].duplicated(keep=False)
    parts = (
        distinct[~several].set_index("cell")[column],
        distinct[several].groupby("cell")[column].agg("+".join),
    )
    return pd.concat([part for part in parts if len(part)]).sort_index()


def _has_many_guides(rows: pd.DataFrame, cells: int) -> bool:
    """Designed pairs recur; combinations by chance are each much rarer than their parts."""
    sets = _joined(rows, "gene")
    sizes, several = sets.map(sets.value_counts()), sets.str.contains("+", regex=False)
    usual = sizes[~several].median() if not several.all() else 20 * LEAST_CELLS
    share = (several & (sizes < usual / 5)).mean()
    return bool(share > (MANY_UNLISTED_GUIDES if len(sets) < cells / 2 else MANY_GUIDES))
