"""The intake summary: a typed record of each thing that was read, matched, merged or dropped."""

import logging
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from pertinfer.errors import examples

Action = Literal[
    "read",
    "used",
    "matched",
    "kept",
    "merged",
    "dropped",
    "ignored",
    "transposed",
    "restored",
    "rounded",
    "raised",
    "compared",
]
# The things whose loss is announced. Samples include cells; a note on anything else has no unit.
Unit = Literal["samples", "labels", "calls", ""]
LARGE_SHARE = 0.1


class Note(NamedTuple):
    """A line of the intake summary. Programs read every field but `detail`, which is for people.

    `detail` may name a column, but quotes cells only of columns that the analysis uses.
    """

    data: str
    action: Action
    number: int
    detail: str
    unit: Unit = ""


def dropped_samples(data: str, names: Collection[str], reason: str) -> Note:
    """Note that these samples or cells were dropped, and name the first few."""
    return Note(data, "dropped", len(names), f"{reason}: {examples(names)}", "samples")


def warn_of_losses(notes: Sequence[Note]) -> None:
    """Warn where more than a tenth of a data type's samples, labels or calls were dropped.

    One warning gives all the reasons, since small losses add up.
    """
    losses: dict[tuple[str, Unit], list[Note]] = {}
    for note in notes:
        if note.action == "dropped" and note.number and note.unit:
            losses.setdefault((note.data, note.unit), []).append(note)
    for (data, unit), dropped in losses.items():
        lost = sum(note.number for note in dropped)
        total = _total(notes, data, unit, lost)
        if lost > LARGE_SHARE * total:
            reasons = "; ".join(f"{note.number:,} {note.detail}" for note in dropped)
            logging.getLogger(__name__).warning(
                "%s", f"{data}: {lost:,} of {total:,} {unit} were dropped: {reasons}."
            )


def _total(notes: Sequence[Note], data: str, unit: Unit, lost: int) -> int:
    """What was read; or else what was lost and what is left."""

    def count(action: Action, of: str = data) -> int:
        return sum(n.number for n in notes if (n.data, n.action, n.unit) == (of, action, unit))

    if unit == "samples":
        matched = 0 if data == "expression" else count("matched")
        return lost + (matched or count("kept", "cohort") or count("read", "log odds"))
    return max(count("read") or lost + count("kept"), lost)
