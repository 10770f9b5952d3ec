"""Results of genes by samples: text while they are small, and Parquet for large screens."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from pertinfer.errors import writing
from pertinfer.results.tables import read_parquet, read_table, write_table

# A matrix is large if it exceeds both.
MOST_SAMPLES_AS_TEXT, MOST_VALUES_AS_TEXT = 20_000, 20_000_000


def is_large(genes: int, samples: int) -> bool:
    return samples > MOST_SAMPLES_AS_TEXT and genes * samples > MOST_VALUES_AS_TEXT


def result_matrix(genes: int, samples: int) -> NDArray[np.floating]:
    """An unfilled one; in single precision if it is large."""
    return np.empty((genes, samples), np.float32 if is_large(genes, samples) else np.float64)


def matrix_files(name: str) -> tuple[str, str]:
    """The text file and the Parquet file, of which a matrix has one."""
    return f"{name}.tsv", f"{name}.by_sample.parquet"


def write_matrix(matrix: pd.DataFrame, folder: Path, name: str) -> None:
    """The Parquet file of a large matrix has a row per sample."""
    text, binary = (folder / file for file in matrix_files(name))
    if not is_large(*matrix.shape):
        write_table(matrix.rename_axis(index="gene"), text)
        return
    import pyarrow.parquet

    columns = [pa.array(matrix.columns.map(str), pa.string()), *map(pa.array, matrix.to_numpy())]
    table = pa.table(columns, names=["sample", *map(str, matrix.index)])
    with writing(binary):
        pyarrow.parquet.write_table(table, binary, use_dictionary=False)


def read_matrix(folder: Path, name: str) -> pd.DataFrame:
    text, binary = (folder / file for file in matrix_files(name))
    if not binary.exists():
        return read_table(text, ["gene"]).astype(float)
    samples, *genes = (table := read_parquet(binary)).columns
    values = np.stack([gene.to_numpy() for gene in genes])
    index = pd.Index(table.column_names[1:], name="gene")
    return pd.DataFrame(values, index, pd.Index(samples.to_pylist()), copy=False)
