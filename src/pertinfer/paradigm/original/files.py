"""The original program's evidence matrices and output."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pertinfer.errors import InputError, examples
from pertinfer.io.tables.matrix import check_unique
from pertinfer.io.tables.table import open_table
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.original.config import Matrix
from pertinfer.preprocess.discretise import MISSING


def evidence_path(prefix: str, matrix: Matrix) -> Path:
    """The suffix is appended to the prefix, or looked for inside it if that is a folder."""
    joined = Path(prefix + matrix.suffix)
    return Path(prefix) / matrix.suffix if Path(prefix).is_dir() and not joined.exists() else joined


def read_evidence(prefix: str, matrices: Sequence[Matrix], genes: Sequence[str]) -> Evidence:
    """Cut each matrix at its cut points. A value on a cut takes the lower state."""
    frames = [_read_matrix(evidence_path(prefix, matrix), set(genes)) for matrix in matrices]
    samples = list(dict.fromkeys(sample for frame in frames for sample in frame.index))
    measured = sorted({gene for frame in frames for gene in frame.columns})
    states = np.empty((len(frames), len(measured), len(samples)), np.int8)
    for layer, matrix, frame in zip(states, matrices, frames, strict=True):
        values = frame.reindex(index=samples, columns=measured).to_numpy().T
        layer[:] = np.where(np.isnan(values), MISSING, np.searchsorted(matrix.cuts, values) - 1)
    return Evidence([matrix.suffix for matrix in matrices], measured, samples, states)


def _read_matrix(path: Path, genes: set[str]) -> pd.DataFrame:
    table = open_table(path)
    columns = [at for at, name in enumerate(table.columns) if at and name in genes]
    if not columns:
        raise InputError(
            f"{path}: no column ({examples(table.columns[1:])}) is a protein of the pathway "
            f"({examples(sorted(genes))}). Put samples in rows and genes in columns."
        )
    (samples,), values = table.numbers([0], columns)
    frame = pd.DataFrame(values, samples, [table.columns[at] for at in columns])
    frame = frame[(frame.index != "") | frame.notna().any(axis=1)]
    if frame.empty or any(not name or "\n" in name for name in frame.index):
        raise InputError(f"{path}: give a line for each sample, starting with its name.")
    check_unique(path, frame.index, "sample")
    check_unique(path, frame.columns, "gene")
    return frame


def activities_text(ipa: pd.DataFrame, log_likelihood: pd.Series) -> str:
    """Give each sample a line with its log-likelihood, and then a line per entity."""
    return "".join(
        f"> {sample} loglikelihood={log_likelihood[sample]:.6g}\n"
        + "".join(f"{entity}\t{value:.6g}\n" for entity, value in activities.items())
        for sample, activities in ipa.items()
    )
