"""Whatever an earlier release stored, brought into the current form as it is read.

No other module knows of older forms. The names here are those of the files, and never change.
Models of format 1 named Python classes and fields; they are rewritten from JSON to JSON, and their
arrays stay as they are. Results folders get the entries, tables and columns that they lack.
"""

import json
import math
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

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


def _values(items: dict[str, Any]) -> dict[str, Any]:
    return {key: item if type(item) is str else from_format_1(item) for key, item in items.items()}


def _part(kind: str, entries: dict[str, Any]) -> dict[str, Any]:
    if kind in _OPTIONAL:
        entries = _OPTIONAL[kind] | entries
    if kind == "discretiser":
        cuts = {name: entries.pop(name) for name in _DATA_TYPES}
        entries["cuts"] = {"map": {name: each for name, each in cuts.items() if each is not None}}
    return {"kind": kind, "entries": entries}


# The records of 0.1.0 name no kind, but each kind had a table of its own.
_OWN_TABLES = {
    "output.txt": "original",
    "gamma.tsv": "nempi",
    "ipa.tsv": "paradigm",
    "shift.tsv": "shift",
}
_UNTESTED = "untested"
Read = Callable[[str], Any]  # from the name of a result's part to its value


def current_record(record: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A folder's `run.json` with every entry that readers expect. Unknown checksums are None."""
    settings, written = record["settings"], record["results"]
    if isinstance(written, list):
        names = [name for name in written if name not in ("model", "states", "run.json")]
        for store in {"model", "states"}.intersection(written):
            names += [f"{store}/model.json", f"{store}/arrays.npz"]
        record["results"] = dict.fromkeys(names)
    if "kind" not in record:
        kind = next(kind for name, kind in _OWN_TABLES.items() if name in written)
        record["kind"] = kind + " prediction" * ("fitted" in settings)
    kind = record["kind"]
    if "cohort" not in record and kind != "original" and isinstance(written, list):
        # Its notes had no types yet.
        has_cells = any(note["detail"].startswith("cells by") for note in record["intake"])
        record["cohort"] = {
            "name": folder.resolve().name,
            "assay": "single-cell" if has_cells else "bulk",
            "copy_number_kind": None,
            "data_types": [],
        }
    lacking: dict[str, Any] = {"expressed_genes": 0, "held_fixed": []}
    if kind == "nempi" and "estimator" not in record:
        from_log_odds = settings.get("log_odds") or settings.get("recipe") == "paper"
        posterior = "sampler" if from_log_odds else "effects"
        lacking["estimator"] = "paper" if settings.get("method") == "paper" else posterior
    if kind == "screen":
        lacking["side"] = "both"
    if kind == "shift":
        lacking |= {"method": "paradigm", "repeated_samples": 0}
    return record | {key: value for key, value in lacking.items() if key not in record}


def samples_without_observed(folder: Path, record: Mapping[str, Any]) -> list[str] | None:
    """The samples of a folder of release 0.1.0, which has no `observed/`; or else None."""
    if "observed/samples.tsv" in record["results"]:
        return None
    name = next(n for n in ("gamma.tsv", "ipa.tsv", "activities.tsv") if n in record["results"])
    columns = pd.read_table(folder / name, nrows=0).columns
    return columns.drop(["gene", "pathway", "run", "entity"], errors="ignore").tolist()


def current_description(description: dict[str, Any]) -> dict[str, Any]:
    """What an `.h5ad` says of its cohort, with the entries that earlier releases did not write."""
    return {"panels": [], "gene_ids": {}} | description


def workflow_checksums(results: Path) -> dict[str, dict[str, str]]:
    """By output, the checksums that the workflow of 0.2.0 kept in one file."""
    path = results / ".checksums.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def current_parts(kind: str, read: Read) -> Read:
    """Wrap the reader of a result's parts, so that it gives each in the current form, once."""

    @cache
    def current(name: str) -> Any:
        upgrade = _UPGRADES.get((kind.split()[0], name))
        return upgrade(read(name), current) if upgrade else read(name)

    return current


def _accuracy(table: pd.DataFrame | None, read: Read) -> pd.DataFrame:
    """Release 0.1.0 tested no effects, and said `none` of a gene that it had not tested.

    Neither it nor 0.2.0 held a gene against the subtypes.
    """
    if table is None:
        table = pd.DataFrame({"trust": _UNTESTED}, read("gamma").index)
    if "has_effects" not in table and "p_value" in table:
        table["trust"] = table["trust"].mask(table["p_value"].isna(), _UNTESTED)
    lacking = {
        "has_effects": _UNTESTED,
        "specific": _UNTESTED,
        "specific_p_value": np.nan,
        "defines_subtype": False,
        "subtype_share": np.nan,
    }
    return table.assign(**{name: value for name, value in lacking.items() if name not in table})


def _log_likelihood(table: pd.DataFrame | None, read: Read) -> pd.DataFrame:
    ipa = read("ipa")
    return (
        pd.DataFrame(np.nan, ipa.index.unique("pathway"), ipa.columns) if table is None else table
    )


def _p_any(table: pd.DataFrame | None, read: Read) -> pd.DataFrame | None:
    """Release 0.1.0 did not count unconverged null samples, which `significance` needs."""
    return table if "unconverged_nulls" in read("pathways") else None


def current_associations(table: pd.DataFrame | None, read: Read | None = None) -> Any:
    """Until the columns `gene` and `lesion` came, only a variable's name told them.

    No lesion was tested beyond the subtypes before 0.3.0.
    """
    if table is None or "specific_q_value" in table:
        return table
    if "gene" not in table:
        names = pd.Series(table.index.get_level_values("variable"), table.index, object)
        parts = names.str.extract(r"^(.*?)(?: (amplified|deleted))?$")
        is_lesion = table["type"] == "lesion"
        gene, lesion = parts[0], parts[1].where(parts[1].notna(), "labelled")
        table = table.assign(gene=gene.where(is_lesion, ""), lesion=lesion.where(is_lesion, ""))
    return table.assign(specific_effect=np.nan, specific_p_value=np.nan, specific_q_value=np.nan)


def _with_columns(*names: str) -> Callable[[pd.DataFrame, Read], pd.DataFrame]:
    """Columns that release 0.2.0 did not compute are empty."""
    return lambda table, read: table.assign(**{n: np.nan for n in names if n not in table})


_UPGRADES: dict[tuple[str, str], Callable[[Any, Read], Any]] = {
    ("nempi", "accuracy"): _accuracy,
    ("paradigm", "log_likelihood"): _log_likelihood,
    ("paradigm", "p_any"): _p_any,
    ("paradigm", "pathway_by_sample"): _with_columns("change"),
    ("shift", "shift"): _with_columns("measured", "reversed_members"),
    ("paradigm", "associations"): current_associations,
    ("activity", "associations"): current_associations,
    ("screen", "effects"): _with_columns("shrunk_log2_fold_change", "false_sign_rate"),
    ("screen", "targets"): _with_columns(
        "p_value", "q_value", "effect_size", "detectable_change", "share_lower_95", "share_upper_95"
    ),
    ("screen", "doubles"): _with_columns("p_value", "q_value", "droplet_share"),
    ("screen", "calibration"): _with_columns("groups", "control_discoveries", "discoveries"),
}
