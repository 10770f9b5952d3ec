"""Whether a gene's mutations look selected, against the cohort's own background.

Selection for a loss of function leaves many truncating calls. Selection for a gain leaves missense
or in-frame calls at a few codons. Neither test needs a gene's length or mutation rate, since both
take its number of calls as given.

Truncation. In a passenger gene, a call truncates with its tumour's own share of truncating calls,
and calls in one gene are slightly correlated. A recurrent codon counts once, so that hotspots do
not hide the truncations beside them. The p-value is a binomial tail at the effective size.

Hotspots. In a passenger gene, the L codons mutate at rates with a gamma distribution of shape α,
which the cohort's chance recurrences give. After i calls at k codons, the next then hits a new
codon with the probability (L - k)α / (Lα + i). The p-value is the chance of so few codons.
Missense and in-frame calls are tested apart, each with its own α, since indels recur in repeats.

A hypermutated tumour has as many drivers as any other, among many more passengers. Its calls
count for less in proportion, and a frameshift that recurs in such tumours counts once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import betainc, betaln, gammaln

from pertinfer.data.mutations import ALLELE_FRACTION, CLASSES, TRUNCATING, Panel, typed_mutations
from pertinfer.stats.false_discovery import SMALLEST_P, benjamini_hochberg

LOCAL = ("missense", "inframe")  # the classes that can form a hotspot
_SITE = ["gene", "class", "position"]
LEAST_MUTANTS = 5
USUAL_BURDENS = 2.0  # calls count fully up to this many times the median of tumours on one panel
# By the genetic code and the usual rate of indels, about this share of passengers truncate. It
# counts as so many calls, both in the cohort's share and, with that share, in a tumour's own.
_USUAL_TRUNCATING, _PRIOR_CALLS = 0.12, 50
_CORRELATION = 0.02  # of truncation between two passengers of one gene
_USUAL_CLUMPING = 4.0  # 1 + 1/α, where CpG sites mutate most. It counts as one chance recurrence.
_RARE_RECURRENCE = 0.05  # genes that expect fewer recurrences than this give the clumping
_LEAST_CODONS = 100  # of a protein
_MOST_TWINS = 0.1  # no greater share of true calls has a like one in the same gene and tumour


class Spectra(NamedTuple):
    # A row per call that changes a protein, with its `position`, its tumour's `weight`, the
    # `carriers` of its `variant`, and the share of such calls that chance leaves `unexplained`.
    calls: pd.DataFrame
    genes: pd.DataFrame  # a row per mutated gene


def spectra_of(
    mutations: pd.DataFrame, patients: pd.Series, panels: Sequence[Panel] = ()
) -> Spectra:
    """Test every gene. `patients` gives each tumour's patient, whose samples count once."""
    calls = _described(typed_mutations(mutations), patients, panels)
    once = calls.drop_duplicates(["patient", "gene", "variant"])
    carried = once.drop_duplicates(["patient", "gene"]).groupby("gene")["weight"]
    truncated = once[once["truncates"]].groupby("gene")["patient"].nunique()
    genes = pd.DataFrame({"mutants": carried.size(), "weight": carried.sum()})
    genes["truncating_share"] = truncated.reindex(genes.index, fill_value=0) / genes["mutants"]
    hotspots, of_codon = _hotspots(once)
    genes = genes.join([_truncations(once), hotspots])
    genes["hotspot_share"] = genes.pop("hotspot_carriers") / genes["mutants"]
    smaller = genes[["truncation_p_value", "hotspot_p_value"]].astype(float)
    genes["spectrum_p_value"] = (smaller.min(axis=1) * smaller.count(axis=1)).clip(upper=1)
    keys = pd.MultiIndex.from_frame(calls[["gene", "variant"]])
    sites = pd.MultiIndex.from_frame(calls[_SITE])
    at_codon = of_codon.reindex(sites).fillna(0)
    excess = calls["gene"].map(genes.pop("truncating_excess"))
    share = np.where(calls["truncates"], excess, at_codon)
    weighted = share * calls.groupby(["gene", "variant"])["weight"].transform("max")
    return Spectra(
        calls.assign(
            carriers=once.groupby(["gene", "variant"]).size().reindex(keys).to_numpy(),
            unexplained=weighted / (weighted + 1 - share),
        ),
        genes,
    )


def genome_wide_q_values(genes: pd.DataFrame) -> pd.Series:
    """Correct for all genes with enough mutants; those with more get more of the error rate."""
    tested = genes[genes["mutants"] >= LEAST_MUTANTS].dropna(subset="spectrum_p_value")
    shares = tested["weight"] ** 2 / (tested["weight"] ** 2).mean()
    q_values = benjamini_hochberg((tested["spectrum_p_value"] / shares).to_numpy(float))
    return pd.Series(q_values, tested.index).clip(tested["spectrum_p_value"], 1)


def _described(
    mutations: pd.DataFrame, patients: pd.Series, panels: Sequence[Panel]
) -> pd.DataFrame:
    calls = mutations[mutations["class"].isin(CLASSES) & mutations["sample"].isin(patients.index)]
    position = calls["protein_change"].str.extract(r"(\d+)", expand=False).astype(float)
    calls = _on_one_transcript(calls.assign(position=position)).reset_index(drop=True)
    burden = calls.groupby("sample")["gene"].nunique()
    panel_of = {name: at for at, panel in enumerate(panels) for name in panel.samples}
    usual = burden.groupby(lambda name: panel_of.get(name, -1)).transform("median")
    patient, change = calls["sample"].map(patients), calls["protein_change"]
    return calls.assign(
        patient=patient,
        # Without a protein change, nothing shows that two patients have one variant.
        variant=change.where(
            change != "", calls["class"] + " in " + patient.map(str).astype(object)
        ),
        truncates=calls["class"].isin(TRUNCATING),
        weight=calls["sample"].map((USUAL_BURDENS * usual / burden).clip(upper=1)),
    )


def _on_one_transcript(calls: pd.DataFrame) -> pd.DataFrame:
    """Keep one row of each call, where an annotator has listed it on every transcript.

    Its rows then differ only in their numbers. The commonest is kept, or else the highest codon.
    """
    ranked = calls.assign(
        letters=calls["protein_change"].str.replace(r"\d", "", regex=True),
        carriers=calls.groupby(["gene", "protein_change"])["sample"].transform("size"),
    ).sort_values(["carriers", "position"], ascending=False, kind="stable")
    is_twin = ranked.duplicated(["sample", "gene", "class", "letters", ALLELE_FRACTION])
    return calls[~is_twin.sort_index()] if is_twin.mean() > _MOST_TWINS else calls


def _truncations(calls: pd.DataFrame) -> pd.DataFrame:
    # Each gene counts once in the background, so that the drivers' many calls do not make it.
    part = 1 / calls.groupby("gene")["gene"].transform("size")
    truncating, tumours = part * calls["truncates"], calls["patient"]
    usual = (truncating @ calls["weight"] + _PRIOR_CALLS * _USUAL_TRUNCATING) / (
        part @ calls["weight"] + _PRIOR_CALLS
    )
    chance = (truncating.groupby(tumours).transform("sum") + _PRIOR_CALLS * usual) / (
        part.groupby(tumours).transform("sum") + _PRIOR_CALLS
    )
    calls = calls.assign(
        expected=chance * calls["weight"], seen=calls["truncates"] * calls["weight"]
    )
    calls = calls.sort_values("weight", ascending=False, kind="stable")
    is_repeat = calls.duplicated(["gene", "position", "truncates"]) & calls["position"].notna()
    counted = calls[~is_repeat | (calls["truncates"] & (calls["weight"] == 1))]
    sums = counted.groupby("gene")[["weight", "seen", "expected"]].sum()
    size, seen, share = sums["weight"], sums["seen"], sums["expected"] / sums["weight"]
    effective = 1 / (1 + _CORRELATION * (size - 1).clip(lower=0))
    tail = betainc(seen * effective, (size - seen).clip(lower=0) * effective + 1, share)
    # At most all other calls are passengers, and these bring so many truncating ones with them.
    passengers = (size - seen + 1) * share / (1 - share)
    return pd.DataFrame(
        {
            "expected_truncating_share": share,
            "truncation_p_value": tail.where(seen > 0, 1).clip(SMALLEST_P),
            "truncating_excess": (1 - passengers / seen).clip(lower=0),
        }
    )


def _hotspots(calls: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Test each gene; and give, by gene, class and codon, the share of hotspots beyond chance."""
    positions = calls.groupby("gene")["position"]
    # The last of d random positions lies, on average, d / (d + 1) of the way along the protein.
    lengths = (positions.max() * (1 + 1 / positions.nunique())).clip(lower=_LEAST_CODONS)
    local = calls[calls["class"].isin(LOCAL)].dropna(subset="position")
    local = local.drop_duplicates(["patient", *_SITE])
    carriers = local.groupby(_SITE).size()
    genes = carriers.groupby(["gene", "class"]).agg(calls="sum", codons="size")
    genes["length"] = lengths.reindex(genes.index.get_level_values("gene")).to_numpy()
    shapes = {name: _shape(rows) for name, rows in genes.groupby("class")}

    p_values, beyond_chance = np.ones(len(genes)), pd.Series(0.0, carriers.index)
    counts, ends = carriers.to_numpy(), genes["codons"].cumsum().to_numpy()
    for at, ((_, name), size, codons, length) in enumerate(genes.itertuples()):
        if codons < size:
            p_values[at] = chance_of_few_codons(size, codons, length, shapes[name])
            own = counts[(rows := slice(ends[at] - codons, ends[at]))]
            by_chance = length * _codon_tails(size, length, shapes[name])[own]
            share = 1 - by_chance / (own >= own[:, None]).sum(axis=1)
            beyond_chance.iloc[rows] = share.clip(0) * (own > 1)
    smallest = pd.Series(p_values, genes.index).groupby("gene").min()
    tests = (genes["calls"] > 1).groupby("gene").sum().clip(lower=1)
    top = local.join(carriers.rename("carriers"), on=_SITE)
    top = top[top["carriers"] > 1].sort_values(["carriers", "position"], ascending=[False, True])
    top = top.drop_duplicates("gene").set_index("gene")
    table = {
        "hotspot": top["protein_change"].str.extract(r"^(\D*\d+)", expand=False),
        "hotspot_carriers": top["carriers"],
        "hotspot_p_value": (smallest * tests).clip(SMALLEST_P, 1),
    }
    return pd.DataFrame(table), beyond_chance


def _shape(genes: pd.DataFrame) -> float:
    """Find the α at which as many of the rarely mutated genes would have a recurrence as have."""
    expected = (genes["calls"] * (genes["calls"] - 1) / 2 / genes["length"]).to_numpy()
    is_rare = expected < _RARE_RECURRENCE
    seen = (genes["codons"] < genes["calls"])[is_rare].sum() + 1

    def excess(clumping: float) -> float:
        return clumping / _USUAL_CLUMPING - np.expm1(-clumping * expected[is_rare]).sum() - seen

    return 1 / max(brentq(excess, 0, _USUAL_CLUMPING * (seen + 1)) - 1, 1)


def chance_of_few_codons(calls: int, codons: int, length: float, shape: float) -> float:
    """Compute the chance that so many passengers fall on at most so many codons."""
    hit = np.arange(codons + 1)
    chances = (hit == 0).astype(float)
    for earlier in range(calls):
        moved = chances * (length - hit).clip(0) * shape / (length * shape + earlier)
        chances -= moved
        chances[1:] += moved[:-1]
    return float(chances.sum())


def _codon_tails(calls: int, length: float, shape: float) -> np.ndarray:
    """Compute the beta-binomial chance that one codon has at least 0, 1, ... of the passengers."""
    own, rest = np.arange(calls + 1), (length - 1) * shape
    ways = gammaln(calls + 1) - gammaln(own + 1) - gammaln(calls - own + 1)
    chances = np.exp(ways + betaln(own + shape, calls - own + rest) - betaln(shape, rest))
    return chances[::-1].cumsum()[::-1]
