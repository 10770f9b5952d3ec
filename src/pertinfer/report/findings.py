"""The results of one data set. Any method may be absent."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from pertinfer import activity, nempi, paradigm, screen
from pertinfer.activity import Result as ActivityResult
from pertinfer.data.annotations import Annotations
from pertinfer.data.cohort import Cohort
from pertinfer.data.labels import MUTATION, OTHER_MUTATION, combine_labels
from pertinfer.data.pathway import Pathway
from pertinfer.data.types import COPY_NUMBER, LESIONS
from pertinfer.errors import InputError, examples
from pertinfer.nempi.accuracy import TRUSTED, UNTESTED
from pertinfer.nempi.result import NEMPI
from pertinfer.paradigm.shifts.result import SHIFT
from pertinfer.screen import Result as ScreenResult
from pertinfer.screen.result import SCREEN

AnyResult = nempi.Result | paradigm.Result | paradigm.ShiftResult | activity.Result | screen.Result
METHODS = "nempi, screen, activity, paradigm or shift"
# Of these a report takes one each.
_SINGLE = {
    nempi.Result: ("nempi", "NEMπ fit"),
    screen.Result: ("screen", "screen"),
    activity.Result: ("activity", "fit of activities"),
}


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

    @property
    def is_trusted(self) -> pd.Series:
        return self.accuracy["trust"].isin(TRUSTED)


class Activities(NamedTuple):
    """PARADIGM on one collection."""

    pathways: list[Pathway]
    ranking: pd.DataFrame  # by pathway
    by_sample: pd.DataFrame  # by pathway and sample
    ipa: pd.DataFrame  # by pathway and entity, with a column per sample
    associations: pd.DataFrame | None = None

    @property
    def is_tested(self) -> bool:
        """Without null samples no pathway can be called changed."""
        return bool(self.by_sample["q_value"].notna().any())


class Shifts(NamedTuple):
    """PARADIGM-SHIFT on one collection."""

    calls: pd.DataFrame  # by gene
    scores: pd.DataFrame  # by gene and sample
    held_fixed: Sequence[str] = ()


@dataclass(frozen=True)
class Findings:
    cohort: Cohort
    expression: pd.DataFrame  # normalised, genes by samples
    nempi: Perturbations | None = None
    paradigm: dict[str, Activities] = field(default_factory=dict)  # by collection
    shift: dict[str, Shifts] = field(default_factory=dict)  # by collection
    baselines: pd.DataFrame | None = None  # by method
    records: dict[str, dict[str, Any]] = field(default_factory=dict)  # run.json, by folder
    annotations: list[Annotations] = field(default_factory=list)
    expressed_genes: int = 0
    activity: ActivityResult | None = None
    screen: ScreenResult | None = None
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
        """The P-genes, or without NEMπ those of PARADIGM-SHIFT and of the associations."""
        if self.nempi:
            return self.nempi.gamma.index.tolist()
        genes = {gene for shifts in self.shift.values() for gene in shifts.calls.index}
        if self.activity and (table := self.activity.associations) is not None:
            of_copies = tuple(f" {word}" for word in LESIONS[COPY_NUMBER].words.values())
            lesions = table[table["type"] == "lesion"].index.unique("variable")
            genes |= {name for name in lesions if not name.endswith(of_copies)}
        return sorted(genes)


def results_by_folder(results: Iterable[AnyResult]) -> dict[str, AnyResult]:
    """Under the names of the folders that the workflow would keep them in."""
    named: dict[str, AnyResult] = {}
    for result in results:
        if isinstance(result, nempi.Result | screen.Result | activity.Result):
            name, words = next(one for kind, one in _SINGLE.items() if isinstance(result, kind))
            if name in named:
                raise InputError(f"A report takes one {words}. Make a report for each.")
            named[name] = result
            continue
        folder = "paradigm" if isinstance(result, paradigm.Result) else "shift"
        name = stem = f"{folder}/{result.collection}"
        while name in named:
            name = f"{stem} ({sum(other.startswith(stem) for other in named) + 1})"
        named[name] = result
    if not named:
        raise InputError(f"A report needs results. Give those of {METHODS}.")
    return dict(sorted(named.items(), key=lambda item: item[0].partition("/")[0]))


def findings_of(
    results: Mapping[str, AnyResult],
    cohort: Cohort | None = None,
    expression: pd.DataFrame | None = None,
) -> Findings:
    """`results` are by folder. Without their cohort, they give what they have kept of it."""
    cohort = cohort or _joined([result.run.samples for result in results.values()])
    expressed = [result.run.expressed_genes for result in results.values()]
    findings = Findings(
        cohort,
        cohort.expression_frame() if expression is None else expression,
        expressed_genes=max(expressed) if expression is None else len(expression),
    )
    for folder, result in results.items():
        name = folder.partition("/")[2]
        if isinstance(result, nempi.Result):
            findings, kind = replace(findings, nempi=_perturbations(result)), NEMPI
            findings.annotations.append(result.annotations())
        elif isinstance(result, screen.Result):
            findings, kind = replace(findings, screen=result), SCREEN
            findings.annotations.append(result.annotations())
        elif isinstance(result, activity.Result):
            findings, kind = replace(findings, activity=result), result.kind
            findings.annotations.append(result.annotations())
        elif isinstance(result, paradigm.Result):
            tables = (
                result.pathways,
                result.pathway_by_sample,
                result.ipa,
                getattr(result, "associations", None),
            )
            findings.paradigm[name], kind = Activities(result.model.pathways, *tables), result.kind
            findings.annotations.append(result.annotations(name))
        else:
            findings.shift[name] = Shifts(result.shift, result.scores, result.held_fixed)
            kind = SHIFT
        facts = {} if isinstance(result, activity.Result) else result.facts()
        findings.records[folder] = facts | result.run.record(kind, {})
    # A gene's call is that of the first result that scored it.
    order = sorted(
        findings.shift,
        key=lambda name: findings.records[f"shift/{name}"].get("method") != "regulons",
    )
    return replace(findings, shift={name: findings.shift[name] for name in order})


def _perturbations(result: nempi.Result) -> Perturbations:
    gamma, accuracy = result.gamma.rename(columns=str), result.accuracy
    if "p_value" in accuracy:  # folders of format 1 say `none` of a gene without a test
        accuracy = accuracy.assign(
            trust=accuracy["trust"].mask(accuracy["p_value"].isna(), UNTESTED)
        )
    if result.validation:
        checked = vars(result.validation)
    else:
        nobody = pd.DataFrame(columns=["sample", "gene"])
        checked = {"out_of_fold": gamma, "contradicted": nobody, "suspects": nobody}
    return Perturbations(
        gamma,
        result.omega,
        phi=result.phi,
        edges=result.edges,
        accuracy=accuracy,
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
