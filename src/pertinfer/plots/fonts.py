"""A small copy of Matplotlib's font, which makes PDFs quicker to save.

A PDF embeds the characters that it uses, and to find them Matplotlib parses the whole font, for
each figure anew. The copy has the common characters; any other comes from the whole font.
"""

from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
from matplotlib.font_manager import FontEntry, fontManager

from pertinfer.fingerprint import cache_folder

WHOLE_FONT, _SMALL_FONT = "DejaVu Sans", "DejaVu Sans, common characters"
_FILES = {400: "DejaVuSans.ttf", 700: "DejaVuSans-Bold.ttf"}  # by weight
_CHARACTERS = "".join(map(chr, range(32, 127))) + "×−–…±≤≥†ΓΩπσφ"


def font_families() -> list[str]:
    """For `font.family`. A font that the user has chosen stays."""
    chosen = matplotlib.rcParams["font.family"]
    if chosen == ["sans-serif"] and matplotlib.rcParams["font.sans-serif"][0] == WHOLE_FONT:
        with suppress(OSError):  # no cache can be written
            return [_registered_copy(), WHOLE_FONT]
    return chosen


@cache
def _registered_copy() -> str:
    for weight, name in _FILES.items():
        copy = cache_folder() / "fonts" / f"{matplotlib.__version__}-{len(_CHARACTERS)}" / name
        if not copy.exists():
            _write_copy(Path(matplotlib.get_data_path(), "fonts/ttf", name), copy)
        entry = FontEntry(fname=str(copy), name=_SMALL_FONT, weight=weight, size="scalable")
        fontManager.ttflist.append(entry)
    return _SMALL_FONT


def _write_copy(whole: Path, copy: Path) -> None:
    from fontTools import subset

    options = subset.Options(glyph_names=True, legacy_kern=True, name_IDs=["*"])
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    copy.parent.mkdir(parents=True, exist_ok=True)
    # Renamed once whole, since other jobs may be reading.
    with subset.load_font(whole, options) as font, TemporaryDirectory(dir=copy.parent) as folder:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=_CHARACTERS)
        subsetter.subset(font)
        font.save(partial := Path(folder, copy.name))
        partial.replace(copy)
