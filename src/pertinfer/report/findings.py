"""The results of one data set. Any method may be absent."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import PurePath
from typing import Any, NamedTuple

import pandas as pd

from pertinfer import nempi
from pertinfer.activity import Result as ActivityResult
from pertinfer.activity.associations import LABELLED
from pertinfer.data.annotations import Annotations
from pertinfer.data.cohort import Cohort
from pertinfer.data.labels import MUTATION, OTHER_MUTATION, combine_labels
from pertinfer.drivers import Result as DriverResult
from pertinfer.errors import InputError, examples
from pertinfer.nempi.accuracy import has_calls
from pertinfer.nempi.result import Prediction
from pertinfer.paradigm.result import Fitted
from pertinfer.paradigm.shifts.calls import REGULONS
from pertinfer.paradigm.shifts.result import ShiftResult
from pertinfer.results.interface import BaseResult
from pertinfer.results.migration import current_parts
from pertinfer.screen import Result as ScreenResult

METHODS = "drivers, screen, nempi, activity, paradigm or shift"


class Perturbations(NamedTuple):
    """NEMπ's tables, named as their files are."""

    gamma: pd.DataFrame
    omega: pd.DataFrame
    out_of_fold: pd.DataFrame
    phi: pd.DataFrame
    edges: pd.DataFrame
    accuracy: pd.DataFrame
    contradicted: pd.DataFrame
    suspects: pd.DataFrame
    held_fixed: Sequence[str] = ()
    validated: bool = True
    are_new: bool = False  # the samples of a prediction, which have no labels and no network

    @property
    def is_trusted(self) -> pd.Series:
        return has_calls(self.accuracy)


@dataclass(frozen=True)
class Findings:
    cohort: Cohort
    expression: pd.DataFrame  # normalised, genes by samples
    nempi: Perturbations | None = None
    paradigm: dict[str, Fitted] = field(default_factory=dict)  # by collection
    shift: dict[str, ShiftResult] = field(default_factory=dict)  # by collection
    baselines: pd.DataFrame | None = None  # by method
    records: dict[str, dict[str, Any]] = field(default_factory=dict)  # run.json, by folder
    annotations: list[Annotations] = field(default_factory=list)
    expressed_genes: int = 0
    activity: ActivityResult | None = None
    screen: ScreenResult | None = None
    drivers: DriverResult | None = None
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)  # clinical ones, by sample

    @property
    def is_screen(self) -> bool:
        return self.cohort.assay == "single-cell"

    @property
    def samples(self) -> pd.Index:
        """Every cell of a screen; the tumours of a cohort, without its normal tissues."""
        names = self.cohort.samples.index
        return names if self.is_screen else names[~self.cohort.is_control]

    def are_mutations(self, genes: Iterable[str]) -> bool:
        """Whether these genes have no labels of another source."""
        labels = self.cohort.labels
        sources = labels["source"][labels["gene"].isin(genes)]
        return len(sources) > 0 and bool(sources.isin([MUTATION, OTHER_MUTATION]).all())

    @property
    def genes(self) -> list[str]:
        """The P-genes, or without NEMπ those of `drivers`, SHIFT and the associations."""
        if self.nempi:
            return self.nempi.gamma.index.tolist()
        genes = {gene for shifts in self.shift.values() for gene in shifts.shift.index}
        genes |= set(self.drivers.genes.index if self.drivers else ())
        if self.activity and (table := self.activity.associations) is not None:
            genes |= set(table["gene"][table["lesion"] == LABELLED])
        return sorted(genes)


def results_by_folder(results: Iterable[BaseResult]) -> dict[str, BaseResult]:
    """Under the names of the folders that the workflow would keep them in."""
    named: dict[str, BaseResult] = {}
    for result in results:
        name = stem = "/".join(filter(None, [result.METHOD, result.collection]))
        if name in named and not result.collection:
            raise InputError(f"A report takes one result of {name}. Make a report for each.")
        numbers = count(2)
        while name in named:
            name = f"{stem} ({next(numbers)})"
        named[name] = result
    if not named:
        raise InputError(f"A report needs results. Give those of {METHODS}.")
    return dict(sorted(named.items(), key=lambda item: item[1].METHOD))


def findings_of(
    results: Mapping[str, BaseResult],
    cohort: Cohort | None = None,
    expression: pd.DataFrame | None = None,
) -> Findings:
    """`results` are by folder. Without their cohort, they give what they have kept of it."""
    records = {name: one.facts() | one.run.record(one.kind, {}) for name, one in results.items()}
    if cohort is None:
        _check_same_data(records)
        cohort = _joined([result.run.samples for result in results.values()])
    found: defaultdict[str, dict[str, Any]] = defaultdict(dict)  # by method and collection
    for folder, result in results.items():
        found[result.METHOD][folder.partition("/")[2]] = result
    single = [found[method].get("") for method in ("nempi", "screen", "activity", "drivers")]
    fit, screen, activity, drivers = single
    expressed = [result.run.expressed_genes for result in results.values()]
    return Findings(
        cohort,
        cohort.expression_frame() if expression is None else expression,
        nempi=_perturbations(fit) if fit else None,
        paradigm=found["paradigm"],
        # A gene's call is that of the first result that scored it.
        shift=dict(sorted(found["shift"].items(), key=lambda item: item[1].method != REGULONS)),
        records=records,
        annotations=[
            *(result.annotations() for result in single if result),
            *(result.annotations(name) for name, result in found["paradigm"].items()),
        ],
        expressed_genes=max(expressed) if expression is None else len(expression),
        activity=activity,
        screen=screen,
        drivers=drivers,
    )


def _check_same_data(records: Mapping[str, Mapping[str, Any]]) -> None:
    """Refuse results whose expression files differ in content, whatever their names are."""
    sources = {}
    for folder, record in records.items():
        path = record["settings"].get("expression")
        files = {
            own
            for file, own in record["inputs"].items()
            if path and PurePath(file).is_relative_to(path)
        }
        if files:
            sources[frozenset(files)] = f"{folder} from {path}"
    if len(sources) > 1:
        raise InputError(
            f"The results were made from different data: {', and '.join(sources.values())}. "
            "These files differ in content. Give the results of one expression file."
        )


def _perturbations(result: nempi.Result | Prediction) -> Perturbations:
    gamma = result.gamma.rename(columns=str)
    nobody, network = pd.DataFrame(columns=["sample", "gene"]), pd.DataFrame()
    if isinstance(result, Prediction):
        stored = {"accuracy": result.accuracy, "gamma": gamma}
        accuracy = current_parts(result.kind, stored.get)("accuracy")
        tables = gamma, result.omega, gamma, network, network, accuracy, nobody, nobody
        return Perturbations(*tables, validated="auc" in accuracy, are_new=True)
    if result.validation:
        checked = vars(result.validation)
    else:
        checked = {"out_of_fold": gamma, "contradicted": nobody, "suspects": nobody}
    return Perturbations(
        gamma,
        result.omega,
        phi=result.phi,
        edges=result.edges,
        accuracy=result.accuracy,
        held_fixed=result.held_fixed,
        validated=result.validation is not None,
        **checked,
    )


def _joined(cohorts: list[Cohort]) -> Cohort:
    """Where results differ in what they kept of a gene or a data type, the first one counts."""
    first, samples = cohorts[0], cohorts[0].samples.index
    for other in cohorts[1:]:
        if not other.samples.index.isin(first.samples.index).any():
            raise InputError(
                f"The results share no sample: one has {examples(first.samples.index)}, another "
                f"{examples(other.samples.index)}. Give the results of one data set."
            )
        samples = samples.union(other.samples.index, sort=False)

    def merged(frames: list[pd.DataFrame]) -> pd.DataFrame:
        filled = [frame for frame in frames if len(frame)] or frames[:1]
        rows = pd.concat([frame.reindex(columns=samples) for frame in filled])
        return rows[~rows.index.duplicated()]

    expression = merged([cohort.expression_frame() for cohort in cohorts])
    data_types = dict.fromkeys(name for cohort in cohorts for name in cohort.measurements)
    kinds = [cohort.copy_number_kind for cohort in cohorts if cohort.measurements]
    return replace(
        first,
        expression=expression.to_numpy(float).T,
        samples=pd.DataFrame(index=samples),
        genes=expression.index,
        labels=combine_labels([cohort.labels for cohort in cohorts], "The results"),
        measurements={
            name: merged([one.measurements[name] for one in cohorts if name in one.measurements])
            for name in data_types
        },
        copy_number_kind=next(filter(None, kinds), None),
        simulated=any(cohort.simulated for cohort in cohorts),
        notes=list(dict.fromkeys(note for cohort in cohorts for note in cohort.notes)),
    )
