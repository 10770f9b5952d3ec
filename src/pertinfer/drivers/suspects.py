"""The likely cause of each suspect: a tumour that looks like a gene's mutant, and is not one."""

import pandas as pd

from pertinfer.data.p_genes import PGene
from pertinfer.data.types import LESIONS
from pertinfer.drivers.roles import GAIN, LOSS
from pertinfer.drivers.tumours import Tumours
from pertinfer.preprocess.lesions import lesions

OWN_LESION, OTHER_LESION = "a lesion of the gene itself", "a lesion of another gene"
NOT_SEQUENCED, UNEXPLAINED = "the gene was not sequenced", "unexplained"
COLUMNS = ["sample", "gene", "probability", "explanation", "cause"]
SEPARATOR = "; "
# The direction in which a lesion of the gene itself acts.
_DIRECTIONS = {"amplified": GAIN, "deleted": LOSS, "hypermethylated": LOSS}


def explained(
    suspects: pd.DataFrame, p_gene: PGene, role: str, hits: pd.DataFrame, tumours: Tumours
) -> pd.DataFrame:
    """Explain one P-gene's rows of NEMπ's suspects. `hits` are its phenocopies."""
    own = _own_lesions(p_gene, role, tumours)
    other: dict[str, list[str]] = {}
    for hit in hits.itertuples():
        for sample in hit.samples:
            found = own if hit.other_gene in p_gene.genes else other
            found.setdefault(sample, []).append(f"{hit.other_gene} {hit.lesion}")

    def explanation(sample: str, is_sequenced: bool) -> str:
        if sample in own or sample in other:
            return OWN_LESION if sample in own else OTHER_LESION
        return UNEXPLAINED if is_sequenced else NOT_SEQUENCED

    reasons = list(map(explanation, suspects["sample"], suspects["assayed"]))
    causes = [
        dict.fromkeys([*own.get(sample, ()), *other.get(sample, ())])
        for sample in suspects["sample"]
    ]
    return suspects.assign(explanation=reasons, cause=list(map(SEPARATOR.join, causes)))


def _own_lesions(p_gene: PGene, role: str, tumours: Tumours) -> dict[str, list[str]]:
    """By sample, the gene's mutations of other classes, and its lesions that fit its role."""
    found: dict[str, list[str]] = {}
    calls = tumours.spectra.calls
    for sample, gene in calls[calls["gene"].isin(p_gene.genes)][["sample", "gene"]].to_numpy():
        found.setdefault(sample, []).append(f"{gene} mutated")
    for source, kind in LESIONS.items():
        if (states := lesions(tumours.cohort, source, p_gene.genes)) is None:
            continue
        for (gene, sample), state in states.where(states != 0).stack().dropna().items():
            word = kind.words[int(state)]
            if role not in (LOSS, GAIN) or _DIRECTIONS.get(word, role) == role:
                found.setdefault(str(sample), []).append(f"{gene} {word}")
    return found
