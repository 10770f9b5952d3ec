"""Fitted objects on disk, as JSON and NumPy arrays. Reading runs no code from the file.

`docs/formats.md` defines the format. Each class declares its own part with `data.schema.stored`.
"""

import json
import math
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pertinfer.data.schema import PARTS_BY_CLASS, PARTS_BY_KIND
from pertinfer.errors import InputError, writing
from pertinfer.results.folder import reading_result
from pertinfer.results.migration import from_format_1

FORMAT = 2
_DESCRIPTION, _ARRAYS = "model.json", "arrays.npz"

Stored = TypeVar("Stored")


def model_files(folder: str) -> tuple[str, ...]:
    """The files that `save_model` writes into a folder."""
    return f"{folder}/{_DESCRIPTION}", f"{folder}/{_ARRAYS}"


def save_model(model: object, folder: Path) -> None:
    """Write `model.json` and `arrays.npz` into a folder."""
    arrays: dict[str, Any] = {}
    description = json.dumps({"format": FORMAT, "model": _encode(model, arrays)})
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _DESCRIPTION).write_text(description, encoding="utf-8")
        np.savez(folder / _ARRAYS, allow_pickle=False, **arrays)


def stored_kind(folder: Path) -> str:
    """The kind of what a folder holds, such as "nempi" or "paradigm"."""
    match _read_description(folder):
        case {"kind": str(kind)}:
            return kind
    raise InputError(f"{folder}: holds a damaged model. Fit it again.")


def load_model(folder: Path, annotation: type[Stored] | Any) -> Stored:
    """Read what `save_model` wrote, which must be of this class, or of one in this union."""
    encoded = _read_description(folder)
    with _reading(folder / _ARRAYS), np.load(folder / _ARRAYS, allow_pickle=False) as archive:
        arrays = dict(archive)
    try:
        model = _decode(encoded, arrays)
    except (ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"{folder}: holds another kind of model, a damaged one, or one of a newer pertinfer "
            f"({error}). Upgrade, or fit it again."
        ) from error
    if not isinstance(model, annotation):
        raise InputError(
            f"{folder}: holds another kind of model ({stored_kind(folder)!r}). "
            "Give the folder of the right fit."
        )
    return model


def _reading(path: Path) -> AbstractContextManager[None]:
    return reading_result(path, "part of a model", "Give the whole folder that a fit wrote.")


def _read_description(folder: Path) -> Any:
    """The model's JSON, in the current format."""
    with _reading(folder / _DESCRIPTION):
        description = json.loads((folder / _DESCRIPTION).read_text(encoding="utf-8"))
        version = description["format"]
        if version == 1:
            return from_format_1(description["model"])
        if version == FORMAT:
            return description["model"]
        if not version > FORMAT:
            raise ValueError(f"there is no format {version}")
    raise InputError(f"{folder}: written by a newer pertinfer. Upgrade to read it.")


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    if type(value) is str:  # by far the commonest
        return value
    if part := PARTS_BY_CLASS.get(type(value)):
        entries = {
            entry: _encode(getattr(value, field), arrays) for entry, field in part.fields.items()
        }
        return {"kind": part.kind, "entries": entries}
    if isinstance(value, np.ndarray):
        key = str(len(arrays))
        arrays[key] = value
        return {"array": key}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"map": {key: _encode(item, arrays) for key, item in value.items()}}
    if type(value) in (list, tuple):
        items = [_encode(item, arrays) for item in value]
        return items if type(value) is list else {"tuple": items}
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"number": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(
        f"Cannot store a {type(value).__name__}. A class needs @stored, and a dict string keys."
    )


def _decode(encoded: Any, arrays: dict[str, Any]) -> Any:
    if type(encoded) is list:
        return [item if type(item) is str else _decode(item, arrays) for item in encoded]
    if type(encoded) is not dict:
        return encoded
    if "kind" in encoded:
        return PARTS_BY_KIND[encoded["kind"]].build(_decode_values(encoded["entries"], arrays))
    match encoded:
        case {"array": key}:
            return arrays[key]
        case {"map": items}:
            return _decode_values(items, arrays)
        case {"tuple": list(items)}:
            return tuple(_decode(items, arrays))
        case {"number": text}:
            return float(text)
    raise ValueError(f"an object with the keys {list(encoded)[:3]}")


def _decode_values(items: dict[str, Any], arrays: dict[str, Any]) -> dict[str, Any]:
    return {
        key: item if type(item) is str else _decode(item, arrays) for key, item in items.items()
    }
