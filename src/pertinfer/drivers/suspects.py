"""The likely cause of each suspect: a tumour that looks like a gene's mutant, and is not one."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pertinfer.data.types import LESIONS
from pertinfer.drivers.lesions import MUTATED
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
    suspects: pd.DataFrame, roles: Mapping[str, str], hits: pd.DataFrame, known: pd.DataFrame
) -> pd.DataFrame:
    """Explain one P-gene's rows of NEMπ's suspects. `hits` are its phenocopies.

    Of the `known` ones of `own_lesions`, only those count that fit the `roles` of its genes.
    """
    own: dict[str, list[str]] = {}
    for gene, sample, word in known[known["gene"].isin(list(roles))].to_numpy():
        if (role := roles[gene]) not in (LOSS, GAIN) or _DIRECTIONS.get(word, role) == role:
            own.setdefault(sample, []).append(f"{gene} {word}")
    other: dict[str, list[str]] = {}
    for hit in hits.itertuples():
        for sample in hit.samples:
            found = own if hit.other_gene in roles else other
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


def own_lesions(tumours: Tumours, genes: Sequence[str]) -> pd.DataFrame:
    """List all the `lesion`s of these genes, by `gene` and `sample`."""
    calls = tumours.spectra.calls
    parts = [calls[calls["gene"].isin(genes)][["gene", "sample"]].assign(lesion=MUTATED)]
    for source, kind in LESIONS.items():
        if (states := lesions(tumours.cohort, source, genes)) is not None:
            rows, columns = np.nonzero(states.fillna(0).to_numpy())
            words = [kind.words[int(state)] for state in states.to_numpy()[rows, columns]]
            found = {"gene": states.index[rows], "sample": states.columns[columns].map(str)}
            parts.append(pd.DataFrame(found).assign(lesion=words))
    return pd.concat(parts)
