"""The genes behind a changed pathway."""

import numpy as np
import pandas as pd

from pertinfer.data.pathway import Pathway
from pertinfer.paradigm.significance import LEVEL

MOST_BEHIND = 5  # genes that are named in either direction
_LEAST_SHARE = 0.25  # of the largest weight, for a gene to stand out


def weightiest(weights: pd.DataFrame) -> pd.DataFrame:
    """Per column of genes by samples: the genes `raising` and `lowering` it most, as tuples."""
    values, genes, found = weights.to_numpy(float).T, weights.index.to_numpy(), {}
    least = _LEAST_SHARE * np.abs(values).max(axis=1, initial=0)
    for name, signed in (("raising", values), ("lowering", -values)):
        best = np.argsort(-signed, axis=1, kind="stable")[:, :MOST_BEHIND]
        stand_out = np.take_along_axis(signed, best, axis=1) > least[:, None]
        found[name] = [tuple(genes[own[kept]]) for own, kept in zip(best, stand_out, strict=True)]
    return pd.DataFrame(found, weights.columns, dtype=object)


def behind_changes(
    pathways: list[Pathway], by_sample: pd.DataFrame, ipa: pd.DataFrame
) -> pd.DataFrame:
    """By pathway and sample, for those that are changed: the members with the largest IPAs."""
    changed = by_sample.index[by_sample["q_value"].astype(float) <= LEVEL].to_frame(index=False)
    samples, parts = changed.groupby("pathway")["sample"].agg(list), {}
    for pathway in pathways:
        if pathway.name in samples.index:
            own = ipa.loc[pathway.name, samples[pathway.name]].reindex(pathway.proteins)
            own = own.set_axis(pathway.genes).fillna(0)
            parts[pathway.name] = weightiest(own[~own.index.duplicated()])
    if not parts:
        return weightiest(pd.DataFrame(columns=by_sample.index[:0]))
    return pd.concat(parts, names=by_sample.index.names)
