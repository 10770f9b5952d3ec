"""The settings of each stage, with the defaults of the command, Python and the workflow alike.

Importing this loads no library. How a data set is read is set by `pertinfer.data.inputs.Inputs`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from pertinfer.data.inputs import Source, as_source, names_in
from pertinfer.data.types import DATA_TYPES, LESIONS, USUAL_TYPES
from pertinfer.errors import InputError, check_choice, check_count

SEED = 1
LEAST_DRAWS = 20  # fewer cannot give a p-value below 0.05

Recipe = Literal["default", "paper"]
Centre = Literal["tumours", "normals"]
Method = Literal["posterior", "paper"]
Contrast = Literal["auto", "controls", "others"]
Side = Literal["both", "down", "up"]
Search = Literal["greedy", "exhaustive"]


@dataclass(frozen=True)
class NempiSettings:
    genes: Sequence[str] | None = None  # None stands for every labelled gene
    method: Method = "posterior"
    recipe: Recipe = "default"
    folds: int = 5  # of cross-validation; 0 for none
    network: Source | None = None  # to use instead of inferring one
    label_sources: Sequence[str] = ()  # data types whose lesions are labels too
    seed: int = SEED

    # Of the estimator `paper`.
    search: Search = "greedy"
    fixed_labels: bool = False  # labelled samples and controls keep their starting Γ
    tolerance: float = 0.1  # stop once ℓ rises by no more than this
    max_iterations: int = 100
    bootstrap: int = 0  # further fits, each on half as many E-genes drawn with replacement

    # Of the estimator `sampler`.
    chains: int = 4
    sweeps: int = 150  # per chain, annealing included
    hidden: int | None = None  # nodes for perturbed genes that are not P-genes

    def __post_init__(self) -> None:
        object.__setattr__(self, "genes", names_in(self.genes))
        _set_sources(self, "network")
        check_choice("method", self.method, get_args(Method))
        check_choice("recipe", self.recipe, get_args(Recipe))
        check_choice("search", self.search, get_args(Search))
        if isinstance(self.label_sources, str):
            object.__setattr__(self, "label_sources", names_in(self.label_sources))
        for source in self.label_sources:
            check_choice("label source", source, tuple(LESIONS))
        _check_counts(self, folds=0, seed=0, max_iterations=1, bootstrap=0, chains=1, sweeps=10)
        _check_tolerance(self.tolerance)
        if self.folds == 1:
            raise InputError("folds must be at least 2, or 0 to skip cross-validation.")
        if self.hidden is not None:
            check_count("hidden", self.hidden, 0)
        _check_flags(self, "fixed_labels")

    @property
    def reads_log_odds(self) -> bool:
        """Given expression, `posterior` reads it directly, except by the paper's recipe."""
        return self.method != "posterior" or self.recipe != "default"


@dataclass(frozen=True)
class EvidenceSettings:
    """How measurements become the three states that PARADIGM and SHIFT observe."""

    centre: Centre = "tumours"
    recipe: Recipe = "default"
    data_types: Sequence[str] = USUAL_TYPES

    def __post_init__(self) -> None:
        check_choice("centre", self.centre, get_args(Centre))
        check_choice("recipe", self.recipe, get_args(Recipe))
        if isinstance(self.data_types, str):
            object.__setattr__(self, "data_types", names_in(self.data_types))
        for name in self.data_types:
            check_choice("data type", name, tuple(DATA_TYPES))


@dataclass(frozen=True)
class ParadigmSettings:
    params: Source | None = None  # observation tables; given, they are used without EM
    nulls: int = 1000  # null samples of each kind
    tolerance: float = 1e-3  # on EM's relative gain in log-likelihood
    max_iterations: int = 50
    seed: int = SEED

    def __post_init__(self) -> None:
        _set_sources(self, "params")
        _check_counts(self, nulls=0, max_iterations=1, seed=0)
        _check_tolerance(self.tolerance)


@dataclass(frozen=True)
class ShiftSettings:
    genes: Sequence[str] | None = None  # None stands for all that are mutated often enough
    backgrounds: int = 1000
    permutations: int = 9999
    min_mutants: int = 5
    params: Source | None = None  # observation tables; given, they are used without EM
    seed: int = SEED
    # The paper holds nothing fixed and counts every sample; only its own targets do likewise.
    holds_confounders: bool = True
    # With these, SHIFT reads regulators' activities, and the pathways are its signalling network.
    regulons: Source | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "genes", names_in(self.genes))
        _set_sources(self, "params", "regulons")
        _check_counts(
            self, backgrounds=LEAST_DRAWS, permutations=LEAST_DRAWS, min_mutants=2, seed=0
        )


@dataclass(frozen=True)
class ActivitySettings:
    """With neither kind of prior, CollecTRI and PROGENy are used."""

    regulons: Source | None = None
    footprints: Source | None = None
    seed: int = SEED

    def __post_init__(self) -> None:
        _set_sources(self, "regulons", "footprints")
        _check_counts(self, seed=0)


@dataclass(frozen=True)
class ScreenSettings:
    contrast: Contrast = "auto"
    # With either, the effects are also read as activities.
    regulons: Source | None = None
    footprints: Source | None = None
    seed: int = SEED

    # With either, only some pairs of a target and a gene are tested.
    pairs: Source | None = None
    positions: Source | None = None  # of the targets; the gene map places the genes
    distance: int = 500_000  # in bases, from a target to the start of a gene
    side: Side = "both"

    # Columns of the cells' table.
    condition: str | None = None
    state: str | None = None

    library: Source | None = None  # each guide's count before the screen
    per_guide: bool = False
    keep_broken: bool = False

    FILES = ("pairs", "positions", "library")

    def __post_init__(self) -> None:
        _set_sources(self, "regulons", "footprints", *self.FILES)
        check_choice("contrast", self.contrast, get_args(Contrast))
        check_choice("side", self.side, get_args(Side))
        _check_counts(self, seed=0, distance=0)
        _check_flags(self, "per_guide", "keep_broken")
        if self.pairs and self.positions:
            raise InputError("Give either the pairs, or the positions that they follow from.")
        if self.side != "both" and not (self.pairs or self.positions):
            raise InputError("Only pairs are tested on one side. Give `pairs` or `positions`.")
        if self.distance != ScreenSettings.distance and not self.positions:
            raise InputError("A distance needs the targets' `positions`. Give those too.")
        if self.condition is not None and self.condition == self.state:
            raise InputError(f"{self.state!r} is both the condition and the state. Choose one.")


@dataclass(frozen=True)
class AssociationSettings:
    """What activities are compared with."""

    genes: Sequence[str] | None = None  # whose lesions
    associate: Sequence[str] = ()  # columns of the sample or clinical tables
    survival: Sequence[str] | None = None  # the columns of time and event; None for the usual ones

    def __post_init__(self) -> None:
        _set_genes_and_survival(self)
        object.__setattr__(self, "associate", names_in(self.associate) or [])


@dataclass(frozen=True)
class DriverSettings:
    genes: Sequence[str] | None = None  # None stands for the cohort's likely drivers
    survival: Sequence[str] | None = None  # as in `AssociationSettings`

    def __post_init__(self) -> None:
        _set_genes_and_survival(self)


@dataclass(frozen=True)
class BaselineSettings:
    """The comparison of methods on a data set."""

    methods: Sequence[str] = (
        "nempi_posterior",
        "nempi_paper",
        "logistic",
        "lda",
        "elastic_net",
        "random",
    )
    folds: int = 5
    repeats: int = 1
    # Of more P-genes, those with the most labels are compared: the paper's estimator and the
    # baselines' networks take at most 32, and the time grows steeply.
    most_genes: int = 10


# By their sections in the config.
STAGES: dict[str, type] = {
    "nempi": NempiSettings,
    "discretise": EvidenceSettings,
    "paradigm": ParadigmSettings,
    "shift": ShiftSettings,
    "activity": ActivitySettings,
    "associations": AssociationSettings,
    "screen": ScreenSettings,
    "baselines": BaselineSettings,
}


def _set_sources(settings: object, *names: str) -> None:
    for name in names:
        object.__setattr__(settings, name, as_source(getattr(settings, name), name))


def _set_genes_and_survival(settings: AssociationSettings | DriverSettings) -> None:
    for name in ("genes", "survival"):
        object.__setattr__(settings, name, names_in(getattr(settings, name)))
    if settings.survival is not None and len(settings.survival) != 2:
        raise InputError("survival takes two columns, the time and the event, as in PFI.time,PFI.")


def _check_counts(settings: object, **least: int) -> None:
    for name, bound in least.items():
        check_count(name, getattr(settings, name), bound)


def _check_flags(settings: object, *names: str) -> None:
    for name in names:
        if (value := getattr(settings, name)) not in (True, False):
            raise InputError(f"{name} must be True or False, not {value!r}.")


def _check_tolerance(tolerance: float) -> None:
    if not isinstance(tolerance, Real) or math.isnan(tolerance):
        raise InputError(f"tolerance must be a number, not {tolerance!r}.")
