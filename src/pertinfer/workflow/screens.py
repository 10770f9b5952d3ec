"""Every single-cell data set gets the stage `screen`, and one that does not suit it goes on."""

import logging
from pathlib import Path

from pertinfer.errors import InputError, writing
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import ScreenSettings
from pertinfer.steps.screen import Analysis, run_screen

SKIPPED = "skipped.txt"


def run_or_skip(
    stages: Stages, settings: ScreenSettings, out: Path, is_asked: bool, analysis: Analysis
) -> bool:
    """Whether there are results; if not, `out` holds the reason.

    is_asked: the config has settings or priors for this stage, so that counts which it cannot
        analyse are an error.
    """
    try:
        run_screen(stages, settings, out, analysis=analysis)
    except InputError as error:
        if isinstance(error.__context__, OSError) or (is_asked and stages.cohort.scale == "counts"):
            raise
        logging.getLogger(__name__).warning("The stage `screen` is skipped. %s", error)
        with writing(out):
            out.mkdir(parents=True, exist_ok=True)
            (out / SKIPPED).write_text(f"{error}\n", "utf-8")
        return False
    return True
