"""The kinds of data that a cohort can hold. Importing this loads no library.

Readers, preprocessing, the engines, the commands and the config's schema all follow `DATA_TYPES`.
"""

from collections.abc import Mapping
from typing import Final, Literal, NamedTuple

Assay = Literal["bulk", "single-cell"]
Scale = Literal["counts", "linear", "log"]
DeclaredScale = Literal["counts", "linear", "log", "log-counts", "fold-change"]
FOLD_CHANGE: Final = "fold-change"  # each column is a contrast already; only `activity` takes it
GenomeBuild = Literal["hg19", "hg38"]
CopyNumberKind = Literal["log-ratio", "calls", "absolute"]
MutationRule = Literal["non-silent", "paper"]
# What the numbers are. This decides how they are checked, merged by gene and cut into states.
Quantity = Literal["expression", "copies", "beta", "log level"]


class Lesion(NamedTuple):
    """How a strong change in a data type counts as a label of its gene."""

    weight: float
    words: Mapping[int, str]  # for a gain (1), a loss (-1) and neither (0)


class DataType(NamedTuple):
    help: str
    quantity: Quantity
    node: str  # the node of a gene that it observes in PARADIGM
    sign: int = 1  # -1 where a high value stands for a low state of that node
    usual: bool = False  # PARADIGM reads it from any cohort that has it
    lesion: Lesion | None = None


EXPRESSION, COPY_NUMBER = "expression", "copy_number"
DATA_TYPES = {
    COPY_NUMBER: DataType(
        "Copy number, genes by samples.",
        "copies",
        node="genome",
        usual=True,
        lesion=Lesion(1.0, {1: "amplified", -1: "deleted", 0: "no deep change"}),
    ),
    EXPRESSION: DataType(
        "Genes by samples, an .h5ad or .h5mu, 10x data, per-sample files, or a cBioPortal study.",
        "expression",
        node="mRNA",
        usual=True,
    ),
    "methylation": DataType(
        "Beta values, genes or probes by samples.",
        "beta",
        node="mRNA",
        sign=-1,
        lesion=Lesion(0.5, {1: "hypermethylated", 0: "not raised"}),
    ),
    "protein": DataType("Log protein levels, genes by samples.", "log level", node="protein"),
}
FURTHER_TYPES = tuple(name for name in DATA_TYPES if name != EXPRESSION)
USUAL_TYPES = tuple(name for name, kind in DATA_TYPES.items() if kind.usual)
LESIONS = {name: kind.lesion for name, kind in DATA_TYPES.items() if kind.lesion}


def in_words(data_type: str) -> str:
    return data_type.replace("_", " ")
