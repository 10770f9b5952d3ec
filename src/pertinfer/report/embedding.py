"""Tables, pictures and code in the forms that let one page carry them."""

import base64
import gzip
import hashlib
import io
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

_MOST_PIXELS = 2600  # along either side
_SCALE = 0.55  # of a figure on the page
_QUALITY = 82
_DIGITS = 3  # significant


def packed(content: object) -> str:
    """Gzipped JSON in base 64, which no name can break out of."""
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def coded(column: pd.Series) -> dict[str, Any]:
    """Its distinct values in order, and per row the place of its value, -1 for none.

    The page sorts by those places, and searches the distinct values only.
    """
    is_number = column.dtype.kind in "iuf"
    is_whole = is_number and bool((column.dropna() % 1 == 0).all())
    if is_number:
        column = column.where(np.isfinite(column))
        column = column if is_whole else _rounded(column)
    codes, distinct = pd.factorize(column, sort=True)
    values = distinct.tolist()
    # Empty text and an empty list sort first, and are no value.
    is_empty = int(len(values) > 0 and not is_number and values[0] in ("", ()))
    return {
        "values": values[is_empty:],
        "codes": np.maximum(codes - is_empty, -1).tolist(),
        "isNumber": is_number,
        "isWhole": is_whole,
    }


def _rounded(column: pd.Series) -> pd.Series:
    return pd.Series([float(f"{value:.{_DIGITS}g}") for value in column.tolist()])


def picture_attributes(png: Callable[[], bytes]) -> dict[str, object]:
    """A figure as a data URL, at a fraction of the PNG's size; all are shown at one scale."""
    content = io.BytesIO()
    with Image.open(io.BytesIO(png())) as stored:
        image = stored.convert("RGB")  # first, since transparency is slow to resample
    width = round(image.width * _SCALE)
    image.thumbnail((_MOST_PIXELS, _MOST_PIXELS), Image.Resampling.HAMMING)
    image.save(content, "WEBP", quality=_QUALITY, method=1)
    address = "data:image/webp;base64," + base64.b64encode(content.getvalue()).decode()
    return {"src": address, "width": width}


def security_policy(style: str, script: str) -> str:
    """Allow this style, this script and embedded pictures; nothing else, and no connection."""
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
        for code in (style, script)
    )
    return (
        f"default-src 'none'; img-src data:; style-src 'sha256-{style_hash}'; "
        f"script-src 'sha256-{script_hash}'; base-uri 'none'; form-action 'none'"
    )
