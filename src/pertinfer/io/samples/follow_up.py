"""Survival times and events, from the columns of the clinical tables."""

import logging
from collections.abc import Sequence

import pandas as pd

from pertinfer.io.samples.clinical import LAST_CONTACT, field_of
from pertinfer.io.screens.annotations import find_column, named_column
from pertinfer.io.tables.meanings import read_column
from pertinfer.io.tables.vocabularies import EVENT, TIME

logger = logging.getLogger(__name__)

# Overall survival, as TCGA's clinical resource and cBioPortal name it.
_TIMES, _EVENTS = ("OS.time", "OS_MONTHS", "OS_DAYS"), ("OS_STATUS", "OS_EVENT", "OS")
_DEATH = ("daystodeath", "deathdaysto")
_ORIGIN = "The clinical data"


def follow_up(samples: pd.DataFrame, named: Sequence[str] | None) -> pd.DataFrame | None:
    """Each sample's time and event (1 or 0), or NaN in both; None if there is no survival.

    named: the columns of the two. By default they are those of overall survival.
    """
    if named:
        time, event = (named_column(samples, name, _ORIGIN) for name in named)
    else:
        time, event = find_column(samples, _TIMES), find_column(samples, _EVENTS)
    if time is None or event is None:
        table = _of_vital_status(samples)
    else:
        table = pd.concat([read_column(time, TIME), read_column(event, EVENT)], axis=1)
        if (pd.to_numeric(event, errors="coerce") == 2).any():
            logger.warning("%r holds 1 and 2, so 2 is read as an event, as in R.", event.name)
    return None if table is None else table.dropna().reindex(samples.index)


def _of_vital_status(samples: pd.DataFrame) -> pd.DataFrame | None:
    """As the GDC gives it: the days to death of the dead, and to the last contact of the living."""

    def columns(*fields: str) -> list[pd.Series]:
        found = (cells for name, cells in samples.items() if field_of(str(name)) in fields)
        return [cells for cells in found if cells.notna().any()]

    def latest(*fields: str) -> pd.Series:
        days = {cells.name: read_column(cells, TIME) for cells in columns(*fields)}
        return pd.DataFrame(days, samples.index).max(axis=1)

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
