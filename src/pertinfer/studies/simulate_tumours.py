"""A simulated tumour cohort: lesions in driver genes spread along pathways into read counts.

The generator is a continuous signalling model with negative binomial counts. It is neither
NEMπ's model nor PARADIGM's, so both meet data that break their assumptions.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.pathway import Interaction, Pathway
from pertinfer.studies.simulate_priors import COLUMNS, Priors, simulate_priors

Levels = NDArray[np.float64]  # per sample, in log2 units relative to normal tissue

# The drivers of the bundled simulated pathways: 1 for a gain of function, -1 for a loss.
DRIVERS = {"simRTK": 1, "simKIN": 1, "simGUARD": -1, "simBRAKE": -1}
# The footprints of those pathways, each of the targets of these regulators.
PROGRAMMES = {
    "sim_growth": ("simRTK", "simKIN", "simGTF", "simSTF"),
    "sim_damage": ("simGUARD",),
    "sim_arrest": ("simBRAKE",),
}

_SATURATION = 2.0  # the largest activity
_ROUNDS = 12  # of signalling; enough for feedback loops to settle
_GENES_PER_SEGMENT = 8  # that are gained or lost together
_DISPERSION = 0.02  # of the negative binomial counts
_BACKGROUND = 0.3  # standard deviation of a bystander's log2 change per unit of a programme
_CODONS = 500  # of every protein
_HOTSPOTS = {112: 0.6, 261: 0.25, 346: 0.15}  # the codons of a gain of function, and their shares
_TRUNCATING = {-1: 0.7, 0: 0.1, 1: 0.0}  # of the calls of a loss, a passenger and a gain


@dataclass(frozen=True)
class TumourDesign:
    tumours: int = 200
    normals: int = 20
    driver_rate: float = 0.18  # per driver and tumour
    unseen_share: float = 0.3  # of driver lesions: shown by no mutation
    lesion: float = 2.0  # what a lesion adds to or takes from its protein's input
    coupling: float = 0.7  # log2 change of a target per unit of its only regulator's activity
    noise: float = 0.5  # biological standard deviation of log2 expression
    responders: int = 30  # genes outside the pathways that follow each driver
    bystanders: int = 400  # genes that follow no driver
    # Programmes that move the bystanders, as stroma and subtypes do in real tumours. Without any,
    # the drivers' own effects are the cohort's subtypes.
    background: int = 0


@dataclass(frozen=True)
class SimulatedTumours:
    """Tables shaped as users' files are. Matrices are genes × samples."""

    expression: pd.DataFrame  # counts
    copy_number: pd.DataFrame  # log2 ratios
    mutations: pd.DataFrame  # MAF
    labels: pd.DataFrame  # marks the normals as controls
    clinical: pd.DataFrame
    truth: pd.DataFrame  # drivers × tumours: 1 where the driver has a lesion


def simulate_tumours(
    pathways: Sequence[Pathway], drivers: Mapping[str, int], design: TumourDesign, seed: int
) -> SimulatedTumours:
    """Draw a cohort on the union of the pathways; `drivers` gives each lesion's direction."""
    rng = np.random.default_rng(seed)
    tumours = [f"simTumour{number:04}" for number in range(1, design.tumours + 1)]
    normals = [f"simNormal{number:03}" for number in range(1, design.normals + 1)]
    samples = pd.Index(tumours + normals, name="sample")
    is_tumour = samples.isin(tumours)

    responses = _responses(rng, drivers, design.responders)
    bystanders = _bystanders(design)
    proteins = sorted({name for pathway in pathways for name in pathway.proteins})
    genes = pd.Index(proteins + [edge.target for edge in responses] + bystanders, name="gene")
    edges = sorted({edge for pathway in pathways for edge in pathway.interactions}) + responses

    lesions = (rng.random((len(drivers), len(samples))) < design.driver_rate) & is_tumour
    copies = _copy_number(rng, len(genes), len(samples)) * is_tumour
    basal = copies + rng.normal(0, design.noise, copies.shape)
    pushes = {
        gene: design.lesion * direction * lesion
        for (gene, direction), lesion in zip(drivers.items(), lesions, strict=True)
    }
    transcripts = _signal(edges, dict(zip(genes, basal, strict=True)), pushes, design.coupling)
    counts = _sequence(rng, np.array([transcripts[gene] for gene in genes]))
    is_bystander, own = genes.isin(bystanders), np.random.default_rng([seed, 2])
    loadings = own.normal(0, _BACKGROUND, (len(bystanders), design.background))
    changes = loadings @ own.normal(size=(design.background, len(samples)))
    counts[is_bystander] = (counts[is_bystander] * 2**changes).round()
    measured_copies = (copies + rng.normal(0, 0.05, copies.shape)).round(3)
    truth = pd.DataFrame(lesions.astype(int), pd.Index(list(drivers), name="gene"), samples)[
        tumours
    ]
    mutations = _mutations(rng, truth, genes.difference(truth.index), design.unseen_share)
    return SimulatedTumours(
        expression=pd.DataFrame(counts, genes, samples),
        copy_number=pd.DataFrame(measured_copies, genes, samples)[tumours],
        mutations=_with_changes(np.random.default_rng([seed, 1]), mutations, drivers),
        labels=pd.DataFrame({"sample": normals, "gene": "control"}),
        clinical=_survival(rng, truth),
        truth=truth,
    )


def tumour_priors(
    pathways: Sequence[Pathway], drivers: Mapping[str, int], design: TumourDesign, seed: int
) -> Priors:
    """Make priors for the cohort that `simulate_tumours` draws from the same arguments."""
    edges = sorted({edge for pathway in pathways for edge in pathway.interactions})
    edges += _responses(np.random.default_rng(seed), drivers, design.responders)  # its first draws
    rows = [(edge.source, edge.target, edge.sign) for edge in edges if edge.is_transcriptional]
    true = pd.DataFrame(rows, columns=COLUMNS)
    return simulate_priors(true, PROGRAMMES, _bystanders(design), seed)


def _bystanders(design: TumourDesign) -> list[str]:
    return [f"simOther{number}" for number in range(1, design.bystanders + 1)]


def _responses(
    rng: np.random.Generator, drivers: Mapping[str, int], each: int
) -> list[Interaction]:
    return [
        Interaction(driver, f"simResponse{position * each + number}", rng.choice(["-t>", "-t|"]))
        for position, driver in enumerate(drivers)
        for number in range(1, each + 1)
    ]


def _copy_number(rng: np.random.Generator, genes: int, samples: int) -> NDArray[np.float64]:
    """Gains and losses of segments that each hold a few random genes."""
    segment = rng.permutation(genes) // _GENES_PER_SEGMENT
    ratios = rng.choice([-0.7, 0, 0.5], (segment.max() + 1, samples), p=[0.08, 0.84, 0.08])
    return ratios[segment]


def _signal(
    edges: Sequence[Interaction],
    basal: dict[str, Levels],
    pushes: dict[str, Levels],
    coupling: float,
) -> dict[str, Levels]:
    """Each gene's transcript level once activities have spread through the network."""
    incoming = defaultdict(list)
    for edge in edges:
        incoming[edge.target].append(edge)
    rest = np.zeros_like(next(iter(basal.values())))
    activity: dict[str, Levels] = defaultdict(lambda: rest)
    transcripts = dict(basal)
    for _ in range(_ROUNDS):
        for entity in sorted(incoming.keys() | basal.keys()):
            drive = pushes.get(entity, rest)
            regulators = incoming[entity]
            if entity in basal:
                factors = [edge for edge in regulators if edge.is_transcriptional]
                regulators = [edge for edge in regulators if not edge.is_transcriptional]
                transcripts[entity] = basal[entity] + coupling * _combined(factors, activity)
                drive = drive + transcripts[entity] / 2
            drive = drive + coupling * _combined(regulators, activity)
            activity[entity] = _SATURATION * np.tanh(drive / _SATURATION)
    return transcripts


def _combined(edges: Sequence[Interaction], activity: Mapping[str, Levels]) -> Levels | float:
    """The signed sum of the sources' activities, scaled to the spread of one."""
    return sum(edge.sign * activity[edge.source] for edge in edges) / np.sqrt(max(len(edges), 1))


def _sequence(rng: np.random.Generator, levels: NDArray[np.float64]) -> NDArray[np.int64]:
    abundance = rng.normal(8.5, 1.3, (len(levels), 1))
    depth = rng.normal(0, 0.4, levels.shape[1])
    mean = 2 ** (levels + abundance + depth)
    return rng.poisson(rng.gamma(1 / _DISPERSION, mean * _DISPERSION))


def _mutations(
    rng: np.random.Generator, truth: pd.DataFrame, others: pd.Index, unseen_share: float
) -> pd.DataFrame:
    """The lesions that sequencing shows, and three passengers per tumour."""
    genes, tumours = np.nonzero(truth.to_numpy() & (rng.random(truth.shape) >= unseen_share))
    passengers = rng.choice(others, 3 * truth.shape[1])
    return pd.DataFrame(
        {
            "Hugo_Symbol": [*truth.index[genes], *passengers],
            "Tumor_Sample_Barcode": [*truth.columns[tumours], *truth.columns.repeat(3)],
        }
    )


def _with_changes(
    rng: np.random.Generator, calls: pd.DataFrame, drivers: Mapping[str, int]
) -> pd.DataFrame:
    """Give the calls protein changes: gains lie at a few hotspots, and most losses truncate."""
    direction, count = calls["Hugo_Symbol"].map(drivers).fillna(0).to_numpy(), len(calls)
    truncates = rng.random(count) < pd.Series(direction).map(_TRUNCATING).to_numpy()
    hotspots = rng.choice(list(_HOTSPOTS), count, p=list(_HOTSPOTS.values()))
    codons = np.where(direction > 0, hotspots, rng.integers(2, _CODONS, count))
    changes = [f"p.R{at}{'*' if stop else 'W'}" for at, stop in zip(codons, truncates, strict=True)]
    return calls.assign(
        Variant_Classification=np.where(truncates, "Nonsense_Mutation", "Missense_Mutation"),
        HGVSp_Short=changes,
        t_vaf=rng.beta(12, 22, count).round(2),
    )


def _survival(rng: np.random.Generator, truth: pd.DataFrame) -> pd.DataFrame:
    """Each lesion raises the hazard by half; follow-up ends at a random time."""
    death = rng.exponential(1500 / 1.5 ** truth.sum().to_numpy())
    follow_up = rng.uniform(300, 3000, len(death))
    days = np.ceil(np.minimum(death, follow_up)).astype(int)
    return pd.DataFrame(
        {"sample": truth.columns, "OS": (death <= follow_up).astype(int), "OS.time": days}
    )
