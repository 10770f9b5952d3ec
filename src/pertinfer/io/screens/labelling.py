"""Where a screen's labels and guides come from."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

import pandas as pd

from pertinfer.data.cohort import CONTROL, NOTHING_FOUND
from pertinfer.data.guides import GUIDE_COLUMNS, shares_target
from pertinfer.data.inputs import Inputs
from pertinfer.data.labels import NOT_GENES, Label, label_rows, label_table
from pertinfer.data.notes import Note
from pertinfer.errors import InputError, examples
from pertinfer.io.reading import Reading
from pertinfer.io.samples.labels import read_labels, with_current_genes
from pertinfer.io.screens import annotations
from pertinfer.io.screens import guides as names
from pertinfer.io.screens.checks import MIN_CELLS, fault
from pertinfer.io.screens.guide_files import GUIDE_NAMES, TARGET_NAMES, Calls, read_guide_targets
from pertinfer.io.tables.columns import find_column, named_column
from pertinfer.io.tables.layout import header_key

logger = logging.getLogger(__name__)


class _Candidate(NamedTuple):
    place: str
    rows: pd.DataFrame  # GUIDE_COLUMNS
    source: str = "label"
    is_declared: bool = False


@dataclass
class Labelling:
    """Reads the labels and guides of the cells in `obs`."""

    obs: pd.DataFrame
    calls: Calls | None
    # The measured genes, and their names by their ids.
    genes: Collection[str]
    by_id: dict[str, str]
    inputs: Inputs
    reading: Reading
    notes: list[Note]

    def __post_init__(self) -> None:
        given = read_guide_targets(self.inputs.guide_targets) if self.inputs.guide_targets else {}
        targets = (self.calls.targets if self.calls else {}) | given
        self._declared = {guide: self._of_target(name) for guide, name in targets.items()}
        self._given = set(given)

    def read(self) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """Return the labels, and the guides that agree with them."""
        inputs, namer = self.inputs, self.reading.namer
        if inputs.labels:
            samples = list(self.obs.index)
            given = read_labels(inputs.labels, samples, namer, self.notes, self.genes, CONTROL)
            labels = label_table(self._with_controls(given), inputs.labels)
            rows = labels.assign(guide="")[GUIDE_COLUMNS]
            chosen = self._choose([_Candidate(str(inputs.labels), rows, is_declared=True)])
        else:
            chosen = self._choose(self._candidates())
            found = [*label_rows(names.labels_of(chosen.rows, chosen.source))]
            labels = label_table(with_current_genes(found, namer), inputs.matrix)
            if found:
                cells = labels["sample"].nunique()
                self.notes.append(Note("labels", "read", cells, f"cells from {chosen.place}"))
        return labels, self._guides(chosen, labels)

    def _with_controls(self, labels: list[Label]) -> list[Label]:
        """Label as controls the cells that have a control guide's name and no target."""
        genes = {row[1] for row in labels}.difference(NOT_GENES)
        controls = {gene for gene in genes if self._of_target(gene) == [CONTROL]}
        targets = genes - controls
        aimed = {cell for cell, gene, *_ in labels if gene in targets}
        return [
            (cell, CONTROL if gene in controls else gene, weight, source)
            for cell, gene, weight, source in labels
            if not (gene in controls and cell in aimed)
        ]

    def _is_further_control(self, name: str) -> bool:
        if header_key(name) in ("wt", "wildtype"):
            return True
        given = (control for control in self.inputs.controls if control != NOTHING_FOUND)
        return any(name == control or fnmatchcase(name, control) for control in given)

    def _of_target(self, name: str) -> list[str]:
        """Return the genes of a declared target, which is split only if it lists measured genes."""
        parts = names.split_call(name)
        if len(parts) > 1 and all(part in self.genes for part in parts):
            return parts
        if name.lower() == "ignore":
            return []
        if self._is_further_control(name) or (
            name not in self.genes and names.is_control_name(name)
        ):
            return [CONTROL]
        return [name]

    def _candidates(self) -> Iterator[_Candidate]:
        """Yield the places that may hold the labels, in order of preference."""
        inputs, obs = self.inputs, self.obs
        if inputs.label_column:
            yield self._of_column(named_column(obs, inputs.label_column, inputs.matrix))
            return
        if not (inputs.guides or (inputs.guide_targets and self._guide_column() is not None)):
            for name in ("perturbation", *TARGET_NAMES, "condition"):
                column = find_column(obs, (name,))
                if column is not None and (name != "condition" or annotations.is_gears(column)):
                    yield self._of_column(column)
        if (column := self._guide_column()) is not None:
            yield self._of_guides(column)
        if inputs.guides:
            return
        # Under any other heading, a column counts if it has controls and mostly measured genes.
        others = []
        for _, column in obs.select_dtypes(exclude=["number", "bool"]).items():
            values = [str(value) for value in column.dropna().unique()]
            if 2 * sum(value in self.genes for value in values) >= len(values) > 2:
                others += [column] if any(map(names.is_control_name, values)) else []
        if len(others) == 1:
            yield self._of_column(others[0])

    def _guide_column(self) -> pd.Series | None:
        """Return the cells' guides from `guides`, from a column of `obs`, or from their counts."""
        column = None if self.inputs.guides else find_column(self.obs, GUIDE_NAMES)
        if column is not None:
            return column.rename(f"the column {column.name!r}")
        if self.calls:
            return self.calls.cells["guide"].reindex(self.obs.index).rename(self.calls.origin)
        return None

    def _of_column(self, column: pd.Series) -> _Candidate:
        rows = names.perturbation_rows(column, self.genes, self._declared)
        is_declared = bool(self._declared) and column.isin(list(self._declared)).any()
        return _Candidate(
            f"the column {column.name!r}", self._normalised(rows), "label", is_declared
        )

    def _of_guides(self, column: pd.Series) -> _Candidate:
        rows = self._normalised(names.guide_rows(column, self.genes, self._declared))
        used = {guide for call in column.dropna().unique() for guide in names.split_call(str(call))}
        # Where targets are declared, a guide without one must speak for itself.
        unknown = rows["guide"][~rows["guide"].isin(list(self._declared))]
        unknown = unknown[~rows["gene"].isin([*self.genes, CONTROL])].unique()
        if self._given and len(unknown):
            raise InputError(
                f"{self.inputs.guide_targets} has no target for {examples(unknown)}; its guides "
                f"are {examples(sorted(self._given))}. Add a row for each guide."
            )
        is_declared = 2 * len(used & self._declared.keys()) > len(used)
        return _Candidate(str(column.name), rows, "guide", is_declared)

    def _normalised(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Mark the user's controls, and put names in place of the measured genes' ids."""
        rows = rows.assign(gene=[self.by_id.get(gene, gene) for gene in rows["gene"]])
        controls = list(filter(self._is_further_control, {*rows["gene"], *rows["guide"]}))
        is_control = rows["gene"].isin(controls) | rows["guide"].isin(controls)
        return rows.assign(gene=rows["gene"].astype(object).mask(is_control, CONTROL))

    def _choose(self, candidates: Iterable[_Candidate]) -> _Candidate:
        """Choose the first sound candidate with a measured target, or else the first sound one."""
        sound, faulty = [], []
        for candidate in candidates:
            # New samples need no design.
            rows = candidate.rows[: 0 if self.reading.fitted_scale else None]
            if problem := fault(
                rows, self.genes, candidate.is_declared, self._needs_controls(rows)
            ):
                faulty.append((candidate, problem))
                continue
            sound.append(candidate)
            if candidate.rows["gene"].isin(list(self.genes)).any():
                sound = [candidate]
                break
        if faulty and not (sound and sound[0].rows["sample"].nunique() >= MIN_CELLS):
            raise self._refusal(*faulty[0])
        if faulty:
            reason = faulty[0][1].partition(". Name")[0]
            logger.warning(f"Labels are from {sound[0].place}. In {faulty[0][0].place}, {reason}.")
        return sound[0] if sound else _Candidate("", pd.DataFrame(columns=GUIDE_COLUMNS))

    def _needs_controls(self, rows: pd.DataFrame) -> bool:
        """Say whether controls are required. A table of labels may name only the positives."""
        unlabelled = len(self.obs) - rows["sample"].nunique()
        is_partial = bool(self.inputs.labels) and unlabelled >= MIN_CELLS
        return not is_partial and NOTHING_FOUND not in self.inputs.controls

    def _refusal(self, candidate: _Candidate, problem: str) -> InputError:
        inputs = self.inputs
        if inputs.labels:
            return InputError(f"{inputs.labels}: {problem}.")
        columns = self.obs.select_dtypes(exclude="number").columns
        other = f" Or choose `label_column` from: {examples(columns, 20)}."
        is_column = candidate.place.startswith("the column")
        return InputError(f"{inputs.matrix}, by {candidate.place}: {problem}.{other * is_column}")

    def _guides(self, chosen: _Candidate, labels: pd.DataFrame) -> pd.DataFrame | None:
        rows, column = chosen.rows, self._guide_column()
        if chosen.source != "guide" and column is not None:
            declared = _by_labels(column, chosen.rows) | self._declared
            rows = self._normalised(names.guide_rows(column, self.genes, declared))
        current = self.reading.namer.names(set(rows["gene"]) - {CONTROL})
        rows = rows.assign(gene=[current.get(gene, gene) for gene in rows["gene"]])
        beside = (rows["gene"] == CONTROL) & rows["sample"].isin(labels["sample"])
        rows = rows[(rows["guide"] != "") & (beside | shares_target(rows, labels))]
        if rows.empty:
            return None
        return rows.astype(object).drop_duplicates().sort_values(GUIDE_COLUMNS, ignore_index=True)


def _by_labels(calls: pd.Series, rows: pd.DataFrame) -> dict[str, list[str]]:
    """Give a guide the target that its cells are labelled with, if they agree and have no other.

    Guides that only occur together, as on a dual-guide vector, count as one.
    """
    calls = calls.dropna().astype(str)
    uses = Counter(guide for call in calls.unique() for guide in set(names.split_call(call)))
    pairs = rows.assign(call=rows["sample"].map(calls))[["call", "gene"]].dropna().drop_duplicates()
    return {
        call: [gene]
        for call, gene in pairs.drop_duplicates("call", keep=False).itertuples(index=False)
        if len(parts := names.split_call(call)) == 1 or all(uses[guide] == 1 for guide in parts)
    }
