"""Tables, pictures and code in the forms that let one page carry them."""

import base64
import gzip
import hashlib
import io
import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

MOST_PIXELS = 2600  # along either side
_PIXELS_PER_INCH = 110  # of a figure on the page
_QUALITY = 82
_DIGITS = 3  # significant, of a saved number
_DECIMALS = 2  # at most, of a number that is shown
_SMALL_P = 0.01  # below this, a p-value is shown with its exponent


def packed(content: object) -> str:
    """Gzipped JSON in base 64, which no name can break out of."""
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def coded(column: pd.Series, style: str = "") -> dict[str, Any]:
    """Give its distinct `values` in order, and per row the place of its value, -1 for none.

    The page sorts by those places, and searches the distinct values only.
    """
    if column.dtype.kind in "iuf":
        return _coded_numbers(column.to_numpy(float, na_value=np.nan), style)
    codes, distinct = pd.factorize(column, sort=True)
    values = distinct.tolist()
    # Empty text and an empty list sort first, and are no value.
    is_empty = int(len(values) > 0 and values[0] in ("", ()))
    codes = np.maximum(codes - is_empty, -1)
    return {"values": values[is_empty:], "codes": codes.tolist(), "isNumber": False}


def _coded_numbers(column: NDArray[np.float64], style: str) -> dict[str, Any]:
    """The `values` that are saved and the `texts` that are shown are each rounded once.

    Two numbers share a place only if they agree in both.
    """
    codes, numbers = pd.factorize(np.where(np.isfinite(column), column, np.nan), sort=True)
    is_whole = style not in ("share", "p") and bool((numbers % 1 == 0).all())
    exponents = np.floor(np.log10(np.abs(np.where(numbers == 0, 1, numbers))))
    saved = np.zeros(len(numbers)) if is_whole else _DIGITS - 1 - exponents
    is_small = (numbers < _SMALL_P) & (style == "p")
    shown = np.where(is_small, 1 - exponents, saved.clip(0, _DECIMALS))
    rounded = np.stack([_rounded(numbers, saved), _rounded(numbers, shown)])
    is_new = np.diff(rounded, prepend=np.nan).any(axis=0)
    texts = [
        (f"{number:.1e}".replace("e-0", "e-") if number else "≈ 0")
        if small
        else f"{number:z,.{decimals:.0f}f}"
        for number, decimals, small in zip(
            rounded[1, is_new], shown[is_new], is_small[is_new], strict=True
        )
    ]
    values = [int(one) if is_whole else float(f"{one:.{_DIGITS}g}") for one in rounded[0, is_new]]
    places = np.append(np.cumsum(is_new) - 1, -1)
    return {"values": values, "texts": texts, "codes": places[codes].tolist(), "isNumber": True}


def _rounded(numbers: NDArray[np.float64], decimals: NDArray[np.float64]) -> NDArray[np.float64]:
    scale = 10.0 ** np.minimum(decimals, sys.float_info.max_10_exp)
    return np.rint(numbers * scale) / scale


def picture_attributes(png: Callable[[], bytes]) -> dict[str, object]:
    """A figure as a data URL, at a fraction of the PNG's size; all are shown at one scale."""
    content = io.BytesIO()
    with Image.open(io.BytesIO(png())) as stored:
        dpi = stored.info.get("dpi", [_PIXELS_PER_INCH])[0]
        image = stored.convert("RGB")  # first, since transparency is slow to resample
    width = round(image.width / dpi * _PIXELS_PER_INCH)
    image.thumbnail((MOST_PIXELS, MOST_PIXELS), Image.Resampling.HAMMING)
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
