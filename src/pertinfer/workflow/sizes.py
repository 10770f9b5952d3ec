"""The size of a job's input, from which its threads, memory and time follow."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def megabytes(paths: Iterable[str]) -> float:
    """Unlike Snakemake's `input.size_mb`, this counts what a folder holds, uncompressed."""
    tops = [Path(path) for path in paths]
    below = [file for top in tops for file in top.rglob("*") if file.is_file()]
    saved = sum(_saved_bytes(path) for path in tops + below if path.suffix == ".h5ad")
    return (sum(path.stat().st_size for path in tops + below) + saved) / 2**20


def _saved_bytes(path: Path) -> int:
    """By the compression of a stage's arrays. A damaged file is left for its job to name."""
    import h5py

    from pertinfer.results.gzipped import bytes_in_memory

    with suppress(OSError), h5py.File(path, "r", locking=False) as file:
        is_ours = "uns/pertinfer/version" in file
        parts = [file.get("X"), *file.get("obsm", {}).values()] if is_ours else []
        arrays = [part for part in parts if isinstance(part, h5py.Dataset)]
        return sum(bytes_in_memory(one) - one.id.get_storage_size() for one in arrays)
    return 0
