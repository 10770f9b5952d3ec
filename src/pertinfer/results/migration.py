"""Format 1 of stored models, rewritten as format 2: JSON to JSON. The arrays stay as they are.

Format 1 named Python classes and fields. The names here are those of the files, and never change.
"""

import math
from collections.abc import Mapping
from typing import Any

_KINDS = {
    "NempiModel": "nempi",
    "Preparation": "preparation",
    "EffectsModel": "effects",
    "Scaling": "effects_scaling",
    "Classifier": "effects_classifier",
    "Transcripts": "effects_transcripts",
    "Scorer": "effects_scorer",
    "Stack": "effects_stack",
    "PosteriorModel": "sampler",
    "Scale": "sampler_scale",
    "Draw": "sampler_draw",
    "Nodes": "sampler_nodes",
    "PaperModel": "paper",
    "BulkNormaliser": "bulk_normaliser",
    "Tmm": "tmm",
    "CellNormaliser": "cell_normaliser",
    "Linnorm": "linnorm",
    "PaperLogOdds": "paper_log_odds",
    "LogOddsAgainstNormals": "log_odds_against_normals",
    "LogOddsAgainstCohort": "log_odds_against_cohort",
    "CellLogOdds": "cell_log_odds",
    "Curves": "curves",
    "ParadigmModel": "paradigm",
    "Pathway": "pathway",
    "Interaction": "interaction",
    "Discretiser": "discretiser",
    "Cuts": "cuts",
    "Evidence": "states",
}
# Fields that format 1 allowed a file to leave out.
_OPTIONAL: dict[str, dict[str, Any]] = {
    "tmm": {"mean_factor": 1.0, "mean_size": 1.0},
    "pathway": {"irregularities": {"tuple": []}, "title": "", "renamed": {"map": {}}},
    "discretiser": {"protein": None},
    "states": {"discretiser": None},
}
_DATA_TYPES = ("expression", "copy_number", "methylation", "protein")


def from_format_1(value: Any) -> Any:
    """A value of format 1, such as a whole model, in format 2."""
    if type(value) is dict:
        if "class" in value:
            return _part(_KINDS[value["class"]], _values(value["fields"]))
        if "dict" in value:
            return {"map": _values(value["dict"])}
        return _values(value)  # an array or a tuple
    if type(value) is list:
        return [item if type(item) is str else from_format_1(item) for item in value]
    if type(value) is float and not math.isfinite(value):
        return {"number": str(value)}
    return value


def cohort_of_first_release(name: str, record: Mapping[str, Any]) -> dict[str, Any]:
    """The entry `cohort`, which its `run.json` lacks. Its notes had no types yet."""
    has_cells = any(note["detail"].startswith("cells by") for note in record["intake"])
    return {"name": name, "assay": "single-cell" if has_cells else "bulk", "copy_number_kind": None}


def _values(items: dict[str, Any]) -> dict[str, Any]:
    return {key: item if type(item) is str else from_format_1(item) for key, item in items.items()}


def _part(kind: str, entries: dict[str, Any]) -> dict[str, Any]:
    if kind in _OPTIONAL:
        entries = _OPTIONAL[kind] | entries
    if kind == "discretiser":
        cuts = {name: entries.pop(name) for name in _DATA_TYPES}
        entries["cuts"] = {"map": {name: each for name, each in cuts.items() if each is not None}}
    return {"kind": kind, "entries": entries}
