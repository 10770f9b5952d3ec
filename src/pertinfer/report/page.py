"""The report: one HTML page that holds all it needs."""

from collections.abc import Callable, Mapping
from pathlib import Path, PurePath
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pertinfer import __version__
from pertinfer.activity.associations import ASSOCIATION_LEVEL
from pertinfer.activity.model import FOOTPRINTS, ROW_NAMES
from pertinfer.activity.result import SUPPORT_LEVEL
from pertinfer.drivers.roles import DIRECTION_LEVEL
from pertinfer.drivers.survival import SURVIVAL_LEVEL
from pertinfer.drivers.tumours import LEVEL as SPECTRUM_LEVEL
from pertinfer.nempi.accuracy import GOOD_GAIN, SIGNAL_LEVEL, SPECIFIC_LEVEL
from pertinfer.nempi.effects.signatures import EFFECT_LEVEL
from pertinfer.nempi.estimators import ESTIMATORS
from pertinfer.paradigm.significance import LEVEL
from pertinfer.plots.shift_figures import figure_name
from pertinfer.report import activities, screens
from pertinfer.report.behind import MOST_BEHIND
from pertinfer.report.charts import gene_charts
from pertinfer.report.embedding import coded, packed, picture_attributes, security_policy
from pertinfer.report.findings import Findings
from pertinfer.report.genes import shift_source
from pertinfer.report.heat_maps import heat_maps
from pertinfer.report.measured import gene_states
from pertinfer.report.summary import sentences_of, summarise
from pertinfer.report.tables import report_tables, within_limit
from pertinfer.report.tumours import group_column
from pertinfer.report.words import Tables, listed, named, page_link
from pertinfer.screen.discoveries import Q_LEVEL

Figures = dict[str, Callable[[], bytes]]
_ASSETS = Path(__file__).with_name("assets")
_YAML = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_LIMITS = {
    "q": LEVEL,
    "direction": DIRECTION_LEVEL,
    "selected": SPECTRUM_LEVEL,
    "survival": SURVIVAL_LEVEL,
    "behind": MOST_BEHIND,
    "effects": EFFECT_LEVEL,
    "signal": SIGNAL_LEVEL,
    "within": SPECIFIC_LEVEL,
    "good_gain": GOOD_GAIN,
    "changed": Q_LEVEL,
    "specific": screens.ACTIVITY_LEVEL,
    "associated": ASSOCIATION_LEVEL,
    "supported": SUPPORT_LEVEL,
    "extremes": activities.MOST_EXTREMES,
    "listed": activities.MOST_LISTED,
    "extreme": activities.EXTREME_LEVEL,
}


def render_page(
    findings: Findings,
    patients: pd.DataFrame,
    figures: Figures,
    with_exports: bool = False,
) -> str:
    """`figures` give PNGs, by their paths in the workflow. Only those that are shown are called."""
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "calibration_sentence": screens.calibration_sentence,
        "file_name": lambda path: PurePath(path).name,
        "listed": listed,
        "named": named,
        "number": "{:,}".format,
        "page_link": page_link,
        "picture": picture_attributes,
        "shift_source": shift_source,
        "figure_name": figure_name,
    }
    style = (_ASSETS / "page.css").read_text("utf-8")
    script = "".join(path.read_text("utf-8") for path in sorted(_ASSETS.glob("scripts/*.js")))
    whole = report_tables(findings, patients)
    tables, cuts = within_limit(whole)
    known = yaml.load((_ASSETS / "tables.yaml").read_text("utf-8"), _YAML)
    words = _words(findings)
    content = {
        "name": findings.cohort.name,
        "isSimulated": findings.cohort.simulated,
        "tables": _described(tables, known, words, findings.groups.columns),
        "orders": {name: text.format(**words) for name, text in known["orders"].items()},
        **gene_states(findings, whole),
        "pathways": _pathways(tables),
        **heat_maps(findings, tables),
    }
    summary, further = summarise(sentences_of(findings, tables))
    return environment.get_template("page.html").render(
        **vars(findings),
        samples=findings.samples,
        is_screen=findings.is_screen,
        unit=words["unit"],
        one=words["one"],
        words=words,
        tables=tables,
        cuts=cuts,
        maps=content["maps"],
        packed=packed(content),
        summary=summary,
        further=further,
        figures=figures,
        charts=gene_charts(findings.drivers),
        with_exports=with_exports,
        estimators=ESTIMATORS,
        are_new=bool(findings.nempi and findings.nempi.are_new),
        validated=bool(findings.nempi and findings.nempi.validated),
        version=__version__,
        style=style,
        script=script,
        policy=security_policy(style, script),
    )


def _words(findings: Findings) -> dict[str, Any]:
    """For the braces of tables.yaml: the limits, and a screen's words or a cohort's."""
    unit, nempi, is_screen = findings.cohort.unit, findings.nempi, findings.is_screen
    return _LIMITS | {
        "unit": unit,
        "one": unit[:-1],
        "One": unit[:-1].capitalize(),
        "Gene": "Target" if is_screen else "Gene",
        "labels": "guides" if is_screen else "mutations or given labels",
        "labelled": "those with its guide"
        if is_screen
        else "those with a mutation or a given label, and not with another lesion alone",
        "others": "controls" if is_screen else "others",
        "saw": "did not see" if nempi and (nempi.validated or nempi.are_new) else "saw",
        "beyond": "the confounders alone" if nempi and nempi.held_fixed else "chance",
    }


def _described(
    tables: Tables, known: Mapping[str, Any], words: Mapping[str, Any], groups: pd.Index
) -> dict[str, list[dict[str, Any]]]:
    """Each table's columns that hold anything, with what tables.yaml says of them."""
    found = {}
    for name, table in tables.items():
        columns = {
            key: {
                part: text.format(**words) if isinstance(text, str) else text
                for part, text in own.items()
            }
            for key, own in known[name].items()
            if key in table
        }
        for group in groups if name == "samples" else ():
            columns[group_column(group)] = {"heading": group, "filter": True, "empty": "not given"}
        described = (
            {"key": key, **own, **coded(table[key], own.get("style", ""))}
            for key, own in columns.items()
        )
        found[name] = [column for column in described if column["values"]]
    return found


def _pathways(tables: Tables) -> list[str]:
    """The names whose pages are a pathway's, and not a gene's."""
    names = {
        name
        for key in ("pathways", "members")
        if key in tables
        for name in tables[key]["pathway"].unique()
    }
    if "regulation" in tables:
        rows = tables["regulation"]
        names |= set(rows["name"][rows["kind"] == ROW_NAMES[FOOTPRINTS]])
    return sorted(names)
