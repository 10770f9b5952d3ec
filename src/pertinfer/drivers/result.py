"""What `drivers` returns, and its folder."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd

from pertinfer.data.annotations import Annotations
from pertinfer.drivers.roles import CONFLICT, GAIN, LINES, LOSS
from pertinfer.errors import counted
from pertinfer.results.folder import RUN_RECORD, check_folder, read_record
from pertinfer.results.interface import BaseResult, Explanation, Question, find_name, find_sample
from pertinfer.results.kinds import result_class
from pertinfer.results.parts import Table
from pertinfer.results.record import Facts, Run

_GENE_WORDS = ("role", *LINES, "hotspot", "shift_collection", "trust", "specific", "expression")
_CALL_WORDS = ("sample", "gene", "mutated_gene", "protein_change", "class", "verdict")
_FACTS = ("are_chosen", "held_fixed", "follow_up")
# The columns of `genes` that hold each line's size and significance.
MEASURES = {
    "spectrum": ("truncating_share", "spectrum_q_value"),
    "shift": ("shift_separation", "shift_q_value"),
    "copy_number": ("copy_number_difference", "copy_number_p_value"),
    "mrna": ("mrna_difference", "mrna_p_value"),
}


@dataclass(frozen=True, repr=False, eq=False)
class Result(BaseResult):
    """A cohort's verdicts per gene, call and patient; docs/drivers.md lists the tables' columns.

    Attributes
    ----------
    genes
        A row per gene, with its `role`, each line of evidence, and its `verdict` in words.
    variants
        A row per call, with the `probability` that it acts.
    phenocopies
        The other lesions that make tumours look like a gene's mutants.
    suspects
        The tumours that look like mutants and are not, each with its likely `cause`.
    survival, curves
        The hazard ratios and survival curves of mutants, phenocopies and wild types.
    are_chosen
        Whether the genes were chosen from the cohort's mutations, since none were named.
    methods
        The results of `nempi`, and of `activity` and `shift` if they ran, by these names.
        In the workflow they have folders of their own, and are not here.
    """

    METHOD = "drivers"

    genes: Annotated[pd.DataFrame, Table(["gene"], [*_GENE_WORDS, "verdict"])]
    variants: Annotated[pd.DataFrame, Table(text=_CALL_WORDS)]
    phenocopies: Annotated[
        pd.DataFrame, Table(text=["gene", "other_gene", "lesion", "neighbours", "samples"])
    ]
    suspects: Annotated[pd.DataFrame, Table(text=["sample", "gene", "explanation", "cause"])]
    survival: Annotated[pd.DataFrame, Table(text=["gene", "group", "reason"])]
    curves: Annotated[pd.DataFrame, Table(text=["gene", "group"])]
    run: Run
    are_chosen: bool
    held_fixed: list[str]
    follow_up: Mapping[str, Any]  # the columns of `time` and `event`, and those `held_fixed`
    methods: Mapping[str, BaseResult] = field(default_factory=dict)

    def explain(self, name: str, sample: str | None = None) -> pd.DataFrame:
        """Show what lies behind a gene's role, or what is known of it in one tumour.

        Parameters
        ----------
        name
            A gene of the result.
        sample
            One of its tumours.

        Returns
        -------
        A row per line of evidence; or the tumour's rows of `variants`, or else of `suspects`.

        Examples
        --------
        >>> drivers.fit(counts, maf).explain("simGUARD")["evidence"].tolist()
        ['spectrum', 'shift', 'copy_number', 'mrna']
        """
        return self.explanation(Question(name, sample)).table

    def explanation(self, question: Question) -> Explanation:
        name = find_name(question.name, self.genes.index, "gene")
        if question.sample is not None:
            return self._in_sample(name, find_sample(question.sample, self._samples))
        gene = self.genes.loc[name]
        rows = [
            (line, gene[line], size, gene[size], test, gene[test])
            for line, (size, test) in MEASURES.items()
        ]
        columns = ["evidence", "points_to", "measure", "value", "test", "significance"]
        table = pd.DataFrame(rows, columns=columns)
        sections = [(f"{name}: {gene['verdict']}", table)]
        if len(hits := self.phenocopies[self.phenocopies["gene"] == name]):
            shown = hits.drop(columns=["gene", "samples", "neighbours"])
            sections.append(("These lesions make tumours look like its mutants:", shown))
        return Explanation(table, sections)

    def _in_sample(self, gene: str, sample: str) -> Explanation:
        calls, suspect = (
            table[(table["gene"] == gene) & (table["sample"] == sample)]
            for table in (self.variants, self.suspects)
        )
        if len(calls):
            return Explanation.of(f"The calls in {gene} of {sample}:", calls)
        looks = "but looks" if len(suspect) else "and is not suspected of being"
        like = "like a mutant" if len(suspect) else "a mutant"
        return Explanation.of(f"{sample} has no call in {gene}, {looks} {like}.", suspect)

    @property
    def _samples(self) -> pd.Index:
        cohort = self.run.samples
        return cohort.samples.index[~cohort.is_control].map(str)

    def annotations(self) -> Annotations:
        """Per gene, the probability of a tumour's likeliest call, and a suspect's explanation."""
        likeliest = self.variants.groupby(["sample", "gene"])["probability"].max().astype(float)
        acts, reasons = (
            values.unstack().reindex(index=self._samples, columns=self.genes.index)
            for values in (likeliest, self.suspects.set_index(["sample", "gene"])["explanation"])
        )
        reasons = reasons.dropna(axis=1, how="all").astype(object).astype("category")
        return Annotations({"acts": acts}, {"acts": acts, "suspect": reasons})

    def facts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FACTS} | {"methods": list(self.methods)}

    @classmethod
    def assembled(cls, read: Callable[[str], Any], record: Facts) -> dict[str, Any]:
        return {name: record[name] for name in _FACTS}

    def write(
        self, folder: Path, threads: int, draw: Callable[[Any, Path], None] | None = None
    ) -> None:
        """Save the verdicts, and each of the `methods` in a folder of its name below them."""
        for name, result in {"": self, **self.methods}.items():
            check_folder(folder / name, result.layout(), self.run.inputs)
        for name, result in self.methods.items():
            result.write(folder / name, threads, draw)
        super().write(folder, threads, draw)

    @classmethod
    def read(cls, folder: str | PathLike[str], without: Collection[str] = ()) -> Self:
        result, below = super().read(folder, without), read_record(Path(folder))["methods"]
        places = (Path(folder, name) for name in ("nempi", "activity", "shift") if name in below)
        methods = {
            place.name: result_class(place).read(place, without)
            for place in places
            if (place / RUN_RECORD).exists()
        }
        return replace(result, methods=methods)

    def describe(self) -> str:
        roles = self.genes["role"].value_counts().reindex([LOSS, GAIN, CONFLICT], fill_value=0)
        genes = counted(len(self.genes), "likely driver" if self.are_chosen else "gene")
        return (
            f"Drivers: {genes}, {roles[LOSS]} as loss, {roles[GAIN]} as gain and "
            f"{roles[CONFLICT]} in conflict; {counted(len(self.variants), 'call')}; "
            f"{counted(len(self.phenocopies), 'mimicking lesion')}"
        )


def load(folder: str | PathLike[str]) -> Result:
    """Read what `Result.save`, `pertinfer drivers` or the workflow wrote.

    Parameters
    ----------
    folder
        The folder with `run.json`.

    Returns
    -------
    The result, with those of the methods that were saved below it.

    Examples
    --------
    >>> drivers.fit(counts, maf).save("verdicts")
    >>> list(drivers.load("verdicts").methods)
    ['nempi']
    """
    return Result.read(folder)
