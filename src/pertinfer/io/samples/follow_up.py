"""Survival times and events, from the columns of the clinical tables."""

import logging
import re
from collections.abc import Sequence

import pandas as pd

from pertinfer.errors import InputError
from pertinfer.io.samples.clinical import LAST_CONTACT, field_of
from pertinfer.io.tables.columns import find_column, named_column
from pertinfer.io.tables.layout import header_key
from pertinfer.io.tables.meanings import as_text, read_column, value_of
from pertinfer.io.tables.vocabularies import EVENT, FLAG, NUMBER, TIME

logger = logging.getLogger(__name__)

# Overall survival, as TCGA's clinical resource, Xena and cBioPortal name it. `OS` may be either.
_TIMES = ("OS.time", "OS_MONTHS", "OS_DAYS", "OS_YEARS", "Overall Survival (Months)")
_EVENTS = ("OS_STATUS", "OS_EVENT", "OS_IND", "Overall Survival Status")
# Under such a heading, 1 is an event in some studies and its absence in others.
_OF_NO_EVENT = re.compile(r"cens(or.*|r)?$|alive$|living$|survived$")
_DEATH = ("daystodeath", "deathdaysto")


def follow_up(samples: pd.DataFrame, named: Sequence[str] | None) -> pd.DataFrame | None:
    """Return each sample's time and event (1 or 0), or NaN in both; None if there is no survival.

    named: the columns of the two. By default they are those of overall survival.
    """
    time: pd.Series | None
    event: pd.Series | None
    if named:
        time, event = (named_column(samples, name) for name in named)
    else:
        event = find_column(samples, (*_EVENTS, "OS"))
        others = samples if event is None else samples.drop(columns=event.name)
        time = find_column(others, (*_TIMES, "OS"))
    if time is None or event is None:
        table = _of_vital_status(samples)
        if table is None and (half := time if event is None else event) is not None:
            logger.warning(
                "Survival is not tested: it needs a time and an event, and only %r was found. "
                "Name the two 'OS.time' and 'OS'.",
                half.name,
            )
    else:
        _check_direction(event)
        table = pd.concat([read_column(time, TIME), read_column(event, EVENT)], axis=1)
        if (pd.to_numeric(event, errors="coerce") == 2).any():
            logger.warning("%r holds 1 and 2, so 2 is read as an event, as in R.", event.name)
    return None if table is None else table.dropna().reindex(samples.index)


def _check_direction(event: pd.Series) -> None:
    """Refuse a column of yes and no whose heading speaks of those who had no event."""
    are_flags = any(value_of(as_text(cell), FLAG) is not None for cell in event.unique())
    if are_flags and _OF_NO_EVENT.search(header_key(str(event.name))):
        raise InputError(
            f"The column {event.name!r} may mark the samples without an event. Give a column "
            "named 'event', with 1 for an event and 0 for none."
        )


def _of_vital_status(samples: pd.DataFrame) -> pd.DataFrame | None:
    """Take the days to death of the dead, and to the last contact of the living, as in the GDC."""

    def columns(*fields: str) -> list[pd.Series]:
        found = (cells for name, cells in samples.items() if field_of(str(name)) in fields)
        return [cells for cells in found if cells.notna().any()]

    def latest(*fields: str) -> pd.Series:
        days = {cells.name: read_column(cells, NUMBER) for cells in columns(*fields)}
        # Days count from the diagnosis. A contact before it is no follow-up.
        return pd.DataFrame(days, samples.index).max(axis=1).where(lambda last: last >= 0)

    if not (status := columns("vitalstatus")):
        return None
    event = read_column(status[0], EVENT)
    time = latest(*_DEATH).where(event == 1, latest(*LAST_CONTACT))
    # Without the living, or without the dead, the hazards would be those of a chosen few.
    if (time.isna().groupby(event).mean() > 0.5).any():
        logger.warning(
            "Survival is not tested: most of the living or of the dead in %r have no time. Give "
            "'days_to_death' and 'days_to_last_follow_up', or also the GDC's follow_up.tsv.",
            event.name,
        )
        return None
    return pd.concat([time.rename("days"), event], axis=1)
