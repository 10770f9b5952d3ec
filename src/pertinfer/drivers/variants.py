"""The probability that each call acts, from its DNA and from its tumour's expression.

A variant, such as p.V600E, either works or is a passenger. Its prior starts from the share of such
calls that chance cannot explain (see `roles`). Of the rest, a share u works. It is learned for
the gene's truncating calls and for its others, and its odds are lower in a hypermutated tumour and
for a subclonal call. A variant that works acts in a share ρ of the tumours that it is called in.

The evidence is the tumour's score s: the log odds of NEMπ from a fit that did not see that tumour,
standardised in the wild types. It has the mean 0 unless a call acts, and then the mean δd, where d
is 1 for a clonal call, and less for one in few of the cancer cells, which is not expected to show.
All carriers of a variant inform on whether it works. EM fits u, ρ and δ for each gene.

Without a score, only the calls that chance cannot explain have a probability.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from pertinfer.data.blocks import Floats
from pertinfer.data.mutations import ALLELE_FRACTION
from pertinfer.drivers.roles import GAIN, LOSS
from pertinfer.drivers.tumours import Tumours
from pertinfer.preprocess.subtypes import purity_of

ACTS, PASSENGER, CANNOT_TELL = "likely acts", "may be a passenger", "cannot tell"
NOT_SHOWN = "the variant acts in others, but this tumour does not show it"
EVEN_ODDS = 0.5
COLUMNS = [
    *("sample", "gene", "mutated_gene", "protein_change", "class", "position", ALLELE_FRACTION),
    *("cell_share", "carriers", "expression_probability", "variant_probability", "probability"),
    "verdict",
]
# Beforehand: the share u of truncating variants by the gene's role, and of any others; and ρ.
_TRUNCATING_WORK, _OTHERS_WORK, _ACTS_IF_IT_WORKS = {LOSS: 0.9, GAIN: 0.1}, 0.5, 0.9
_PRIOR_CALLS = 5  # that each of these beliefs counts for
_MOST_EVIDENCE = np.log(100)  # of one tumour's score, whose tails are not normal
_SURE = 1e-3  # no prior is nearer than this to 0 or 1
_CLONAL_QUANTILE = 0.75  # of a tumour's allele fractions: that of a clonal call
_SUBCLONAL = 0.5  # of the cancer cells; a larger share may be a clonal call with noisy reads
_ROUNDS = 50


def cell_shares(tumours: Tumours) -> pd.Series:
    """Estimate the share of its tumour's cancer cells that carry each call; NaN if unknown.

    A clonal call on one of two copies has half the purity as its allele fraction. Without a
    purity, the tumour's higher allele fractions stand for that.
    """
    calls = tumours.spectra.calls
    clonal = calls.groupby("sample")[ALLELE_FRACTION].transform("quantile", _CLONAL_QUANTILE)
    purity = purity_of(tumours.clinical)
    if purity is not None and purity.dtype.kind == "f":
        purity = purity / (100 if purity.median() > 1 else 1)
        clonal = (calls["sample"].map(purity.where(purity > 0)) / 2).fillna(clonal)
    return (calls[ALLELE_FRACTION] / clonal.clip(upper=0.5)).clip(upper=1)


def judge_calls(calls: pd.DataFrame, role: str, scores: pd.Series | None) -> pd.DataFrame:
    """Add the probabilities and the verdict to one P-gene's calls.

    calls: rows of `Spectra.calls`, with their `cell_share`.
    scores: by tumour, standardised in the wild types; None if they show nothing of this gene.
    """
    if scores is None:
        is_telling = calls["unexplained"] > EVEN_ODDS
        works = acts = calls["unexplained"].where(is_telling).clip(upper=1 - _SURE).to_numpy()
    else:
        works, acts = _posterior(calls, role, calls["sample"].map(scores).to_numpy(float))
    verdict = np.select(
        [np.isnan(acts), acts >= EVEN_ODDS, works >= EVEN_ODDS],
        [CANNOT_TELL, ACTS, NOT_SHOWN],
        PASSENGER,
    )
    return calls.assign(variant_probability=works, probability=acts, verdict=verdict)


def _posterior(calls: pd.DataFrame, role: str, scores: Floats) -> tuple[Floats, Floats]:
    """Compute, for each call, the probabilities that its variant works and that it acts."""
    variant = calls.groupby(["mutated_gene", "variant"], sort=False).ngroup().to_numpy()
    tumour = pd.factorize(calls["sample"])[0]
    clonality = (calls["cell_share"] / _SUBCLONAL).clip(upper=1).fillna(1)
    dose = clonality.to_numpy() * ~np.isnan(scores)
    scores = np.nan_to_num(scores)
    # A patient's samples share one call's say on the variant.
    say = 1 / calls.groupby([variant, "patient"])["sample"].transform("size").to_numpy()
    of_variant = calls.assign(odds=calls["weight"] * clonality).groupby(variant)
    floor, kind = of_variant["unexplained"].max(), of_variant["truncates"].max().astype(int)
    floor, kind, odds = floor.to_numpy(), kind.to_numpy(), of_variant["odds"].max().to_numpy()
    believed = np.array([_OTHERS_WORK, _TRUNCATING_WORK.get(role, _OTHERS_WORK)])

    shares, rate, acts = believed, _ACTS_IF_IT_WORKS, np.full(len(calls), _ACTS_IF_IT_WORKS)
    for _ in range(_ROUNDS):
        effect = max((acts * dose) @ scores / ((acts * dose) @ dose + 1), 0)
        spread = (acts @ (scores - effect * dose) ** 2 + _PRIOR_CALLS) / (acts.sum() + _PRIOR_CALLS)
        evidence = effect * dose * (scores - effect * dose / 2) / ((1 + spread) / 2)
        ratio = np.exp(evidence.clip(-_MOST_EVIDENCE, _MOST_EVIDENCE))

        of_rest = shares[kind] * odds / (shares[kind] * odds + 1 - shares[kind])
        prior = (floor + (1 - floor) * of_rest).clip(_SURE, 1 - _SURE)
        if role != LOSS:  # a loss takes two hits, but here another call may explain the score
            idle = np.log1p(-rate * prior[variant])
            others_idle = np.exp(np.bincount(tumour, idle)[tumour] - idle)
            ratio /= others_idle + (1 - others_idle) * ratio

        if_it_works = rate * ratio + 1 - rate
        works = expit(logit(prior) + np.bincount(variant, say * np.log(if_it_works)))
        acts = works[variant] * rate * ratio / if_it_works

        rate = (acts.sum() + _PRIOR_CALLS * _ACTS_IF_IT_WORKS) / (
            works[variant].sum() + _PRIOR_CALLS
        )
        by_rest = works * (1 - floor) * of_rest / prior
        working, failing = (np.bincount(kind, one, 2) for one in (by_rest, (1 - works) * odds))
        shares = (working + _PRIOR_CALLS * believed) / (working + failing + _PRIOR_CALLS)
    return works[variant], acts
