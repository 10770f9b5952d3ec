"""Over-representation of some genes in gene sets."""

from collections.abc import Iterable, Mapping

import pandas as pd

from pertinfer.errors import InputError, examples
from pertinfer.stats.false_discovery import benjamini_hochberg


def enrichment(genes: Iterable[str], sets: Mapping[str, set[str]]) -> pd.DataFrame:
    """A row per set that holds any of `genes`, the most significant first.

    The test is hypergeometric, among the genes of all sets. Benjamini and Hochberg's q-values
    count every set as tested.
    """
    from scipy.stats import hypergeom

    genes, universe = set(genes), set().union(*sets.values())
    if not (known := genes & universe):
        raise InputError(
            f"No gene set holds any of {examples(sorted(genes))}. Give sets of gene symbols."
        )
    table = pd.DataFrame(
        [
            (name, len(members), len(members & known), ", ".join(sorted(members & known)))
            for name, members in sets.items()
        ],
        columns=["gene_set", "size", "overlap", "genes"],
    )
    table["expected"] = table["size"] * len(known) / len(universe)
    table["p_value"] = hypergeom.sf(table["overlap"] - 1, len(universe), table["size"], len(known))
    table["q_value"] = benjamini_hochberg(table["p_value"].to_numpy())
    return table[table["overlap"] > 0].sort_values(["p_value", "gene_set"], ignore_index=True)
