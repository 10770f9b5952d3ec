"""What a user holds of a fit: its tables, and the ways to use, keep and read them again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import pandas as pd

from pertinfer.data.annotations import Annotations
from pertinfer.data.p_genes import gene_of
from pertinfer.data.types import DeclaredScale
from pertinfer.errors import counted, examples
from pertinfer.io.frames import inputs_of
from pertinfer.io.screens.annotations import as_fitted
from pertinfer.nempi.accuracy import UNTESTED
from pertinfer.nempi.estimate import Fit
from pertinfer.nempi.estimators import ESTIMATORS
from pertinfer.nempi.explanation import leave_out, stages_again
from pertinfer.nempi.model import NempiModel
from pertinfer.nempi.validation import Validation, Verdict
from pertinfer.preprocess.stages import Stages
from pertinfer.preprocess.transfer import Comparison, as_facts
from pertinfer.results.graphml import network_graphml
from pertinfer.results.interface import BaseResult, Explanation, Question, find_name, find_sample
from pertinfer.results.migration import current_parts
from pertinfer.results.observed import cut_to_genes
from pertinfer.results.parts import Matrix, Part, Stored, Table, Text
from pertinfer.results.record import Facts, Run

if TYPE_CHECKING:
    from pertinfer.data.inputs import TableLike
    from pertinfer.io.frames import Expression

_VALIDATED = ("out_of_fold", "contradicted", "suspects")  # the tables of cross-validation


@dataclass(frozen=True, repr=False, eq=False)
class Result(Fit, BaseResult):
    """A fitted NEMπ.

    Attributes
    ----------
    gamma, omega
        P-genes by samples: the probability of a direct perturbation, and of one that is direct
        or through an ancestor.
    phi, edges
        P-genes by P-genes, the row being the ancestor: the network, and edge probabilities.
    theta
        Each E-gene's parent.
    e_genes
        Each P-gene's strongest E-genes, with their `effect`.
    estimator
        What ran: `effects`, `sampler` or `paper`.
    trace, converged
        The log-likelihood by iteration, and whether the fit settled.
    accuracy
        Per P-gene: whether it has effects and, after `cross_validate`, how far to trust its calls,
        and whether they are `specific` to the gene or follow a subtype.
    held_fixed
        The confounders that effects, network and trust allow for.
    confounders
        By sample, whatever was held fixed; None if nothing was.
    out_of_fold, contradicted, suspects
        The tables of `cross_validate`; see docs/nempi.md.
    """

    METHOD = "nempi"
    FURTHER: ClassVar[dict[str, Part]] = {
        "theta": Table(["gene"], ["parent"]),
        "e_genes": Table(["gene", "e_gene"]),
        "accuracy": Table(["gene"]),
        "out_of_fold": Matrix(),
        "contradicted": Table(text=["sample", "gene"]),
        "suspects": Table(text=["sample", "gene"]),
        "network": Text("graphml"),
        "model": Stored(NempiModel),
    }

    gamma: Annotated[pd.DataFrame, Matrix()]
    omega: Annotated[pd.DataFrame, Matrix()]
    phi: Annotated[pd.DataFrame, Table(["gene"], dtype=int)]
    edges: Annotated[pd.DataFrame, Table(["gene"], dtype=float)]
    trace: Annotated[pd.DataFrame, Table()]
    run: Run
    validation: Validation | None
    _model: Callable[[], NempiModel]
    _verdict: Callable[[], Verdict]
    _e_genes: Callable[[], pd.DataFrame]  # from log odds it costs as much as an iteration

    @property
    def method(self) -> str:
        return ESTIMATORS[self.estimator].method

    @cached_property
    def model(self) -> NempiModel:
        return self._model()

    @cached_property
    def e_genes(self) -> pd.DataFrame:
        return self._e_genes()

    @property
    def out_of_fold(self) -> pd.DataFrame:
        return self._validated().out_of_fold

    @property
    def accuracy(self) -> pd.DataFrame:
        return self._verdict().accuracy

    @property
    def held_fixed(self) -> list[str]:
        return self._verdict().held_fixed

    @property
    def confounders(self) -> pd.DataFrame | None:
        return self.run.confounders if self.run.stored else self._verdict().confounders

    @property
    def contradicted(self) -> pd.DataFrame:
        return self._validated().contradicted

    @property
    def suspects(self) -> pd.DataFrame:
        return self._validated().suspects

    def _validated(self) -> Validation:
        if self.validation is None:
            raise AttributeError("This fit was not cross-validated. Call nempi.cross_validate.")
        return self.validation

    def predict(
        self,
        data: "Expression",
        *,
        scale: DeclaredScale | None = None,
        layer: str | None = None,
        samples: "TableLike | None" = None,
        batch_column: str | None = None,
        gene_map: "TableLike | None" = None,
        symbols: "TableLike | None" = None,
        threads: int = 1,
    ) -> pd.DataFrame:
        """Infer the perturbations of new samples, with the preprocessing of the fit.

        Parameters
        ----------
        data
            Expression or log odds, whichever was fitted.
        scale
            The scale of the expression. By default, that of the fit. Data on another scale or
            platform are adjusted or refused; see docs/new_samples.md.
        layer, batch_column
            By default those of the fit, if the new AnnData has them.
        samples, gene_map, symbols, threads
            As in `fit`.

        Returns
        -------
        Γ, P-genes by the new samples. No perturbation label of theirs is used.

        Examples
        --------
        >>> result = nempi.fit(expression=counts, labels=labels)
        >>> result.predict(counts.iloc[:, :3]).shape
        (4, 3)
        """
        inputs = inputs_of(
            **{self.model.reads: data},
            scale=scale,
            layer=layer,
            samples=samples,
            batch_column=batch_column,
            gene_map=gene_map,
            symbols=symbols,
        )
        return self.model.apply(Stages(as_fitted(inputs, self.run.settings), threads))[0]

    def explain(
        self, name: str, sample: str | None = None, *, data: "Expression | None" = None
    ) -> pd.DataFrame:
        """Name the genes behind a P-gene's calls, or behind its call in one sample.

        Parameters
        ----------
        name
            A P-gene.
        sample
            One of the fitted samples. Without one, the P-gene's rows of `e_genes` are returned.
        data
            The expression or log odds that were fitted. A file is read again if it is unchanged.

        Returns
        -------
        A row for the P-gene's own transcript and each of its strongest E-genes: the `value` in
        that sample, the `effect` of the P-gene on it, and its `contribution` to the call, in log2
        odds. The `probability` is from expression alone, without the sample's label.

        Examples
        --------
        >>> result = nempi.fit(expression=counts, labels=labels)
        >>> "contribution" in result.explain("simGUARD", counts.columns[0], data=counts)
        True
        """
        return self.explanation(Question(name, sample, data=data)).table

    def explanation(self, question: Question) -> Explanation:
        return _explanation(self, self.run, self.gamma.columns, question)

    def annotations(self) -> Annotations:
        by_sample = {"gamma": self.gamma.T, "omega": self.omega.T}
        by_sample |= {"out_of_fold": self.out_of_fold.T} if self.validation else {}
        return Annotations(by_sample, by_sample)

    def contents(self) -> dict[str, Any]:
        network = network_graphml(self.phi, self.edges, self.run.samples.simulated)
        return {"network": network} | {n: getattr(self.validation, n, None) for n in _VALIDATED}

    @classmethod
    def assembled(cls, read: Callable[[str], Any], record: Facts) -> dict[str, Any]:
        model, is_validated = read("model"), read("out_of_fold") is not None
        validation = Validation(*map(read, _VALIDATED)) if is_validated else None
        verdict = Verdict(read("accuracy"), record["held_fixed"], None, validation)
        return {
            "estimator": record["estimator"],
            "theta": read("theta")["parent"],
            "converged": record["converged"],
            "validation": validation,
            "_model": lambda: model,
            "_verdict": lambda: verdict,
            "_e_genes": read("e_genes").copy,
        }

    def facts(self) -> dict[str, Any]:
        """What the run's record says of the fit."""
        trust, effects = self.accuracy["trust"], self.accuracy["has_effects"]
        return {
            "estimator": self.estimator,
            "p_genes": self.gamma.index.tolist(),
            "samples": self.gamma.shape[1],
            "converged": self.converged,
            "iterations": len(self.trace),
            "held_fixed": self.held_fixed,
            "no_effects": trust.index[effects == "no"].tolist(),
            "no_signal": trust.index[trust == "none"].tolist(),
            "untested": trust.index[trust == UNTESTED].tolist(),
        }

    def describe(self) -> str:
        genes, samples = self.gamma.shape
        size = f"{counted(genes, 'P-gene')} in {samples:,} {self.run.samples.unit}"
        checked = "cross-validated" if self.validation else "not cross-validated"
        found = f"NEMπ result: {size}; estimator {self.estimator!r}, {checked}"
        if self.validation:
            for words, chosen in (
                ("specific beyond subtypes", self.accuracy["specific"] == "yes"),
                ("defining a subtype", self.accuracy["defines_subtype"]),
            ):
                found += f"; {words}: {examples(chosen.index[chosen], 20)}" * bool(chosen.any())
        return found


@dataclass(frozen=True, repr=False, eq=False)
class Prediction(BaseResult):
    """Γ and Ω of new samples, as `pertinfer predict` writes them.

    `accuracy` is that of the fit, and None if its model was copied alone.
    """

    METHOD = "nempi"

    gamma: Annotated[pd.DataFrame, Matrix()]
    omega: Annotated[pd.DataFrame, Matrix()]
    run: Run
    comparisons: Sequence[Comparison] = ()
    accuracy: Annotated[pd.DataFrame | None, Table(["gene"])] = None

    def facts(self) -> dict[str, Any]:
        return as_facts(self.comparisons)

    def describe(self) -> str:
        genes, samples = self.gamma.shape
        return f"NEMπ prediction: {counted(genes, 'P-gene')} in {counted(samples, 'sample')}"

    def annotations(self) -> Annotations:
        by_sample = {"gamma": self.gamma.T, "omega": self.omega.T}
        return Annotations(by_sample, by_sample)

    def explanation(self, question: Question) -> Explanation:
        """The model is that of the fit, which must still be where the prediction found it."""
        fit = load(Path(self.run.settings["fitted"]).parent)
        return _explanation(fit, self.run, self.gamma.columns, question)


def apply_model(model: NempiModel, stages: Stages, fitted: Path) -> Prediction:
    """`fitted` is the folder that the model was read from."""
    gamma, omega, cohort, comparison = model.apply(stages)
    run = Run.of(stages.inputs, cohort=cut_to_genes(cohort), is_prediction=True, fitted=fitted)
    accuracy = None
    if (fitted.parent / "accuracy.tsv").exists():
        stored = partial(Result.FURTHER["accuracy"].read, fitted.parent)
        accuracy = current_parts(Result.METHOD, stored)("accuracy")
    return Prediction(gamma, omega, run, [comparison], accuracy)


def _explanation(fit: Result, run: Run, samples: pd.Index, question: Question) -> Explanation:
    """`run` is the one that read the `samples`: the fit's own, or that of a prediction."""
    gene = find_name(question.name, fit.gamma.index, "P-gene")
    listed = fit.e_genes.reset_index()
    effects = listed[listed["gene"] == gene].set_index("e_gene")["effect"]
    if question.sample is None:
        return Explanation.of(f"The strongest E-genes of {gene}:", effects.reset_index())
    sample = find_sample(question.sample, samples)
    stages = stages_again(fit.model, run, question.data, question.threads)
    values, covariates = fit.model.prepare(stages)[:2]
    names = values.columns.map(str)
    own = values.iloc[:, names.get_loc(find_sample(sample, names))]
    tried = effects.index.union([gene_of(gene)])
    table = leave_out(fit.model, own.rename(str(own.name)), covariates, gene, tried)
    if table.empty:
        return Explanation.of(f"No E-gene of {gene} is measured in {sample}.", table)
    table.insert(2, "effect", table["e_gene"].map(effects))
    heading = f"{gene} in {sample}: probability {table['probability'].iat[0]:.3f} without labels."
    return Explanation(table, [(heading, table.drop(columns="probability"))])


def load(folder: str | PathLike[str]) -> Result:
    """Read a fit that `Result.save`, `pertinfer nempi` or the workflow wrote.

    Parameters
    ----------
    folder
        The folder with `run.json`.

    Returns
    -------
    The result, ready to predict, annotate and plot.

    Examples
    --------
    >>> nempi.fit(expression=counts, labels=labels).save("fitted")
    >>> nempi.load("fitted").gamma.shape[0]
    4
    """
    return Result.read(folder)
