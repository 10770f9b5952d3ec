"""Tables, pictures and code in the forms that let one page carry them."""

import base64
import gzip
import hashlib
import io
import json
from pathlib import Path

import pandas as pd
from PIL import Image

_MOST_PIXELS = 2600  # along either side
_SCALE = 0.55  # of a figure on the page
_QUALITY = 82
_DIGITS = 3  # significant


def packed_table(table: pd.DataFrame) -> str:
    """Gzipped JSON in base 64, which no name can break out of.

    Each column is its distinct values in order, and per row the place of its value, -1 for none.
    The page sorts by those places, and searches the distinct values only.
    """
    columns = []
    for name, column in table.items():
        if column.dtype.kind == "f":
            rounded = pd.Series([float(f"{value:.{_DIGITS}g}") for value in column.tolist()])
            column = rounded.where(rounded.abs() < float("inf"))
        codes, values = pd.factorize(column, sort=True)
        columns.append({"name": name, "values": values.tolist(), "codes": codes.tolist()})
    text = json.dumps(columns, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def picture_attributes(path: Path) -> dict[str, object]:
    """A figure as a data URL, at a fraction of the PNG's size; all are shown at one scale."""
    content = io.BytesIO()
    with Image.open(path) as stored:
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
