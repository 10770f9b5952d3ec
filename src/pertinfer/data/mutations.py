"""What a cohort knows of its mutations beyond their genes: classes, protein changes and panels."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

# A row per distinct mutation that counts. The protein change is as `p.V600E`, or empty.
MUTATION_COLUMNS = ["sample", "gene", "class", "protein_change"]
ALLELE_FRACTION = "allele_fraction"  # a further column; NaN where the calls do not give it
GENE_PANEL = "gene panel"  # the column of samples that says what was sequenced
TRUNCATING = ("nonsense", "frameshift", "splice")
# The classes that change the protein, the gravest first.
CLASSES = (*TRUNCATING, "start_lost", "stop_lost", "inframe", "missense", "other")
SILENT, NON_CODING = "silent", "non-coding"

_THREE_LETTERS = "AlaArgAsnAspCysGlnGluGlyHisIleLeuLysMetPheProSerThrTrpTyrValSecTer"
_LETTERS = dict(zip(re.findall("...", _THREE_LETTERS), "ARNDCQEGHILKMFPSTWYVU*", strict=True))
_RESIDUE = re.compile("|".join(_LETTERS))
_CHANGE = re.compile(
    r"(?:^|(?<=[:,;|\s])|(?<=_)(?=p\.))"
    r"(?:p\.\(?|(?=[A-Z*][a-z]{0,2}\d+(?![\w.]*:)))([^,;|\s()]+)"
)
# The forms of HGVS in one-letter code. The first that fits gives the class.
_FORMS = {
    "frameshift": r"[A-Z*-]*\d+(_[A-Z*]\d+)?[A-Z*]*fs[*X]?[\d?]*",
    "splice": r"[A-Z*]?\d+_splice",
    SILENT: r"([A-Z*])\d+(=|%3D|\1)",
    "start_lost": r"M1([A-Z?]|del|_[A-Z]\d+(del|\?).*|ext.*)",
    "stop_lost": r"[*X]\d+([A-Z]|[A-Z]?ext.*|del.*)",
    "nonsense": r"[A-Z]\d+(\*|(_[A-Z]\d+)?(del)?ins[A-Z]*\*[A-Z*]*)",
    "inframe": r"[A-Z]*\d+(_[A-Z*]?\d+)?(del|dup|ins|delins|[A-Z]+>)[A-Z]*",
    "missense": r"[A-Z]\d+[A-Z]",
}
_TYPES: dict[str, type] = dict.fromkeys(MUTATION_COLUMNS, object) | {ALLELE_FRACTION: float}
_CODON = r"^(p\.[A-Z*]\d+)"


class Panel(NamedTuple):
    """Samples in which only these genes were sequenced."""

    genes: list[str]
    samples: list[str]


class Spectrum(NamedTuple):
    """Shares are of the gene's mutants, and NaN if it has none."""

    mutants: int
    truncating_share: float
    # The codon with a missense or in-frame change in the most samples, as `p.V600`; or empty.
    hotspot: str
    hotspot_share: float


def no_mutations() -> pd.DataFrame:
    return pd.DataFrame({name: np.empty(0, kind) for name, kind in _TYPES.items()}, copy=False)


def typed_mutations(table: pd.DataFrame) -> pd.DataFrame:
    """Give a table of mutations all of its columns, each with its type."""
    return table.reindex(columns=list(_TYPES)).astype(_TYPES).reset_index(drop=True)


def protein_changes(cell: str) -> list[str]:
    """`ENSP01.1:p.(Arg213Ter)` and `R213X` are `p.R213*`. ANNOVAR lists one per transcript."""
    found = (_RESIDUE.sub(lambda name: _LETTERS[name[0]], text) for text in _CHANGE.findall(cell))
    changes = ["p." + re.sub(r"(?<=\d)X$", "*", text) for text in found if re.search(r"\d", text)]
    return list(dict.fromkeys(changes))


def class_of_change(cell: str) -> str:
    """The gravest class that a cell's protein changes show, or an empty one."""
    found = {
        next((name for name, form in _FORMS.items() if re.fullmatch(form, change[2:])), "")
        for change in protein_changes(cell)
    }
    return next((name for name in (*CLASSES, SILENT) if name in found), "")


def codons(changes: pd.Series) -> pd.Series:
    """`p.V600` of `p.V600E`; missing where there is no change."""
    return changes.astype(object).str.extract(_CODON, expand=False)


def mutation_spectrum(mutations: pd.DataFrame, gene: str) -> Spectrum:
    """Summarise a gene's mutations. Truncation suggests a loss of function, a hotspot a gain."""
    own = mutations[mutations["gene"] == gene]
    if not (mutants := own["sample"].nunique()):
        return Spectrum(0, float("nan"), "", float("nan"))
    truncated = own["sample"][own["class"].isin(TRUNCATING)].nunique()
    local = own[own["class"].isin(["missense", "inframe"])]
    counts = local["sample"].groupby(codons(local["protein_change"])).nunique()
    hotspot, carriers = (str(counts.idxmax()), int(counts.max())) if len(counts) else ("", 0)
    return Spectrum(mutants, truncated / mutants, hotspot, carriers / mutants)
