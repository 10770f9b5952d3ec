"""A pathway is named after its file."""

from pathlib import Path

from pertinfer.io.tables.compression import COMPRESSED


def pathway_name(path: Path) -> str:
    """Return the file's name, without its endings and `_pathway`."""
    unpacked = path.with_suffix("") if path.suffix.lower() in COMPRESSED else path
    return unpacked.stem.removesuffix("_pathway")
