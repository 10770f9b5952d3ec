"""`pertinfer activity`."""

import typer

from pertinfer.cli import options as opt
from pertinfer.data.inputs import Inputs
from pertinfer.data.types import COPY_NUMBER, FURTHER_TYPES
from pertinfer.settings import ActivitySettings, AssociationSettings

_UNREAD = (name for name in FURTHER_TYPES if name != COPY_NUMBER)


@opt.with_settings(
    "log_odds", "assay", "discrete", "probe_map", *_UNREAD, *opt.OF_CELLS, adjusts=True
)
def activity(
    out: opt.Out,
    inputs: Inputs,
    settings: ActivitySettings,
    asked: AssociationSettings,
    figures: opt.Figures = False,
    threads: opt.Threads = 1,
) -> None:
    """Infer the activities of regulators and pathways in each sample.

    Without --regulons or --footprints, CollecTRI and PROGENy are downloaded once.
    """
    from pertinfer.preprocess.stages import Stages
    from pertinfer.steps.activity import run_activity

    result = run_activity(Stages(inputs, threads), settings, asked, out, opt.drawing(figures))
    typer.echo(f"{result.describe()}: see {out}")
