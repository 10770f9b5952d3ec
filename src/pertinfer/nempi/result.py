"""What a user holds of a fit: its tables, and the ways to use, keep and read them again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pertinfer.data.annotations import Annotations
from pertinfer.data.types import DeclaredScale
from pertinfer.errors import counted
from pertinfer.io.frames import inputs_of
from pertinfer.io.screens.annotations import as_fitted
from pertinfer.nempi.accuracy import UNTESTED
from pertinfer.nempi.estimate import Fit
from pertinfer.nempi.estimators import ESTIMATORS, choose_estimator
from pertinfer.nempi.model import NempiModel
from pertinfer.nempi.validation import Validation, Verdict
from pertinfer.preprocess.stages import Stages
from pertinfer.results.folder import Kind, model_files, tables
from pertinfer.results.graphml import write_network
from pertinfer.results.matrices import matrices, read_matrix, write_matrix
from pertinfer.results.observed import OBSERVED
from pertinfer.results.record import Run, read_kind, read_run, save_results
from pertinfer.results.store import load_model, save_model
from pertinfer.results.tables import read_table, write_table
from pertinfer.settings import NempiSettings

if TYPE_CHECKING:
    from anndata import AnnData

    from pertinfer.data.inputs import TableLike
    from pertinfer.io.frames import Expression

_BY_GENE = ("phi", "edges", "theta")
_LISTS = ("contradicted", "suspects")
NEMPI = Kind(
    "nempi",
    (
        *tables(*_BY_GENE, "trace", "e_genes", "accuracy", *_LISTS),
        *matrices("gamma", "omega", "out_of_fold"),
        *("network.graphml", *model_files("model"), *OBSERVED),
    ),
)


@dataclass(frozen=True, repr=False, eq=False)
class Result(Fit):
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
        Per P-gene: whether it has effects and, after `cross_validate`, how far to trust its calls.
    held_fixed
        The confounders that effects, network and trust allow for.
    confounders
        By sample, whatever was held fixed; None if nothing was.
    out_of_fold, contradicted, suspects
        The tables of `cross_validate`; see docs/nempi.md.
    """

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
        return self._verdict().confounders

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

    def annotations(self) -> Annotations:
        by_sample = {name: matrix.T for name, matrix in _matrices(self).items()}
        return Annotations(by_sample, by_sample)

    def annotate(self, adata: "AnnData", *, prefix: str = "") -> None:
        """Write the results per sample into an AnnData.

        It gains `obsm["gamma"]`, `obsm["omega"]` and, after cross-validation,
        `obsm["out_of_fold"]`; and their columns in `obs`, as in `gamma:TP53`.

        Parameters
        ----------
        adata
            Its rows are matched by name. Those without a result get NaN.
        prefix
            Put before every new name, to keep several fits apart.

        Examples
        --------
        >>> nempi.fit(expression=screen).annotate(screen)
        >>> "gamma" in screen.obsm
        True
        """
        self.annotations().add_to(adata, prefix)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the folder that `pertinfer nempi` writes.

        Parameters
        ----------
        folder
            Only the unchanged results of an earlier NEMπ fit are replaced in it.

        Examples
        --------
        >>> nempi.fit(expression=counts, labels=labels).save("fitted")
        >>> nempi.load("fitted").estimator
        'effects'
        """
        run = replace(self.run, confounders=self.confounders)
        save_results(Path(folder), NEMPI, run, self._write)

    def _write(self, folder: Path) -> dict[str, Any]:
        for name, matrix in _matrices(self).items():
            write_matrix(matrix, folder, name)
        for name in _BY_GENE:
            write_table(getattr(self, name).rename_axis(index="gene"), folder / f"{name}.tsv")
        for name in ("trace", "e_genes", "accuracy", *(_LISTS if self.validation else ())):
            write_table(getattr(self, name), folder / f"{name}.tsv")
        write_network(self.phi, self.edges, folder / "network.graphml", self.run.samples.simulated)
        save_model(self.model, folder / "model")
        return self.facts()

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

    def __repr__(self) -> str:
        genes, samples = self.gamma.shape
        size = f"{counted(genes, 'P-gene')} in {samples:,} {self.run.samples.unit}"
        checked = "cross-validated" if self.validation else "not cross-validated"
        return f"<NEMπ result: {size}; estimator {self.estimator!r}, {checked}>"


def _matrices(result: Result) -> dict[str, pd.DataFrame]:
    found = {"gamma": result.gamma, "omega": result.omega}
    return found | ({"out_of_fold": result.out_of_fold} if result.validation else {})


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
    folder = Path(folder)
    record = read_kind(folder, NEMPI)
    model: NempiModel = load_model(folder / "model", NempiModel)

    def matrix(name: str, dtype: type = float) -> pd.DataFrame:
        return read_table(folder / f"{name}.tsv", ["gene"]).astype(dtype)

    def listed(name: str) -> pd.DataFrame:
        return read_table(folder / f"{name}.tsv", text=["sample", "gene"])

    gamma, validation = read_matrix(folder, "gamma"), None
    if "out_of_fold.tsv" in record["results"]:
        validation = Validation(read_matrix(folder, "out_of_fold"), *map(listed, _LISTS))
    # Folders of format 1 lack some columns, or the whole table.
    accuracy = pd.DataFrame({"trust": UNTESTED, "has_effects": UNTESTED}, gamma.index)
    if "accuracy.tsv" in record["results"]:
        stored = read_table(folder / "accuracy.tsv", ["gene"])
        accuracy = stored.join(accuracy.drop(columns=stored.columns, errors="ignore"))
    run = read_run(folder, record, gamma.columns.tolist())
    verdict = Verdict(accuracy, record.get("held_fixed", []), run.confounders, validation)
    is_expression = bool(model.preparation and not model.preparation.log_odds)
    return Result(
        estimator=choose_estimator(
            NempiSettings(method=record["settings"]["method"]), is_expression
        ),
        gamma=gamma,
        omega=read_matrix(folder, "omega"),
        phi=matrix("phi", int),
        edges=matrix("edges"),
        theta=read_table(folder / "theta.tsv", ["gene"], ["parent"])["parent"],
        trace=read_table(folder / "trace.tsv"),
        converged=record["converged"],
        run=run,
        validation=validation,
        _model=lambda: model,
        _verdict=lambda: verdict,
        _e_genes=read_table(folder / "e_genes.tsv", ["gene", "e_gene"]).copy,
    )
