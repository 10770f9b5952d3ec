"""The interface of every result: it can be saved, loaded, annotated and explained.

A result is a dataclass that declares each stored attribute once, as in
`cells: Annotated[pd.DataFrame, Table(text=["sample"])]`. Its files, their guard, its writing and
its reading follow from those declarations. `plots.save_figures` draws any result.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from inspect import get_annotations
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import pandas as pd

from pertinfer.data import barcodes
from pertinfer.data.annotations import Annotations
from pertinfer.errors import InputError, examples
from pertinfer.progress import with_progress
from pertinfer.results.folder import Kind, read_record
from pertinfer.results.migration import current_parts
from pertinfer.results.observed import OBSERVED
from pertinfer.results.parts import Part
from pertinfer.results.record import Facts, Run, read_run, save_results

if TYPE_CHECKING:
    from anndata import AnnData

PREDICTION = "{} prediction"  # the kind of what a method's model makes of new samples


class Question(NamedTuple):
    """What `explain` is asked. Each kind of result says which of these it needs."""

    name: str | None = None  # a gene, a target, a regulator or an entity
    sample: str | None = None
    pathway: str | None = None
    nearest: int | None = None
    data: Any = None  # the samples' expression or log odds, which a NEMπ result does not keep
    threads: int = 1


class Explanation(NamedTuple):
    """The answer as a table, and as sections to print: each a sentence and its rows."""

    table: pd.DataFrame
    sections: Sequence[tuple[str, pd.DataFrame]]

    @classmethod
    def of(cls, heading: str, table: pd.DataFrame) -> "Explanation":
        return cls(table, [(heading, table)])


class BaseResult:
    """A result with the record of its run."""

    METHOD: ClassVar[str]
    # The parts that are not fields. `contents` gives their values, and `assembled` may read them.
    FURTHER: ClassVar[Mapping[str, Part]] = {}

    run: Run

    @property
    def kind(self) -> str:
        """What `run.json` calls it, such as `activity` or `activity prediction`."""
        return self.layout(self.run.is_prediction).name

    @property
    def collection(self) -> str | None:
        """The name of its pathways as a whole, if its method runs on each collection apart."""
        return None

    @property
    def confounders(self) -> pd.DataFrame | None:
        """By sample, whatever was held fixed, given or inferred. None if nothing was."""
        return self.run.confounders

    def describe(self) -> str:
        """Say in a few words what it holds."""
        raise NotImplementedError

    def facts(self) -> dict[str, Any]:
        """What `run.json` says of the result."""
        return {}

    def annotations(self) -> Annotations:
        """Its results per sample, laid out for an AnnData."""
        raise NotImplementedError

    def explanation(self, question: Question) -> Explanation:
        """Name what lies behind one of its answers."""
        raise NotImplementedError

    def contents(self) -> dict[str, Any]:
        """The values of those parts that are not attributes of the same name."""
        return {}

    @classmethod
    def assembled(cls, read: Callable[[str], Any], record: Facts) -> dict[str, Any]:
        """The fields that are not declared parts, from the record and from `read(part)`."""
        return {}

    def annotate(self, adata: "AnnData", *, prefix: str = "") -> None:
        """Write the results per sample into the `obs` and `obsm` of an AnnData.

        Parameters
        ----------
        adata
            Its rows are matched by name. Those without a result, such as normals, get NaN.
            docs/output.md lists the new names, under `results.h5ad`.
        prefix
            Put before every new name, to keep several results apart.

        Examples
        --------
        >>> nempi.fit(expression=screen).annotate(screen)
        >>> "gamma" in screen.obsm
        True
        """
        self.annotations().add_to(adata, prefix)

    def save(self, folder: str | PathLike[str], *, threads: int = 1) -> None:
        """Write the folder that the method's command writes.

        Parameters
        ----------
        folder
            Only the unchanged results of an earlier run of this kind are replaced in it.
        threads
            The threads that format the tables.

        Examples
        --------
        >>> nempi.fit(expression=counts, labels=labels).save("fitted")
        >>> nempi.load("fitted").estimator
        'effects'
        """
        self.write(Path(folder), threads)

    def write(
        self, folder: Path, threads: int, draw: Callable[[Self, Path], None] | None = None
    ) -> None:
        """Save the result, together with the figures that `draw` puts into a folder."""

        def write_parts(scratch: Path) -> Facts:
            contents, parts = self.contents(), self.parts()
            for name, part in with_progress(parts.items(), len(parts), "Writing tables"):
                value = contents[name] if name in contents else getattr(self, name)
                if value is not None:
                    part.write(value, scratch, name, threads)
            if draw:
                draw(self, scratch / "figures")
            return self.facts()

        layout = self.layout(self.run.is_prediction)
        save_results(folder, layout, self.run, write_parts, self.confounders)

    @classmethod
    def read(cls, folder: str | PathLike[str], without: Collection[str] = ()) -> Self:
        """Load a folder, and verify each file that is read. Parts in `without` count as absent."""
        folder, parts = Path(folder), cls.parts()
        record = read_record(folder)
        if record["kind"] not in (cls.METHOD, PREDICTION.format(cls.METHOD)):
            raise InputError(
                f"{folder} holds the results of {record['kind']}, not of {cls.METHOD}."
            )

        def as_stored(name: str) -> Any:
            is_listed = any(file in record["results"] for file in parts[name].files(name))
            is_read = is_listed and name not in without
            return parts[name].read(folder, name) if is_read else parts[name].absent()

        read = current_parts(record["kind"], as_stored)
        fields = {name: read(name) for name in parts if name not in cls.FURTHER}
        fields |= cls.assembled(read, record)
        return cls(**fields, run=read_run(folder, record, record["kind"] != cls.METHOD))  # type: ignore[call-arg]

    @classmethod
    def explain_folder(cls, folder: Path, question: Question) -> Explanation:
        return cls.read(folder).explanation(question)

    @classmethod
    def parts(cls) -> dict[str, Part]:
        """Every declared part, by its name."""
        declared = {
            name: part
            for base in reversed(cls.__mro__)
            for name, annotation in get_annotations(base).items()
            for part in getattr(annotation, "__metadata__", ())
        }
        return {**declared, **cls.FURTHER}

    @classmethod
    def layout(cls, is_prediction: bool = False) -> Kind:
        """The name of its kind, and every file that it may write."""
        files = [file for name, part in cls.parts().items() for file in part.files(name)]
        name = PREDICTION.format(cls.METHOD) if is_prediction else cls.METHOD
        return Kind(name, (*files, *OBSERVED))

    def __repr__(self) -> str:
        return f"<{self.describe()}>"


def find_name(name: str | None, known: Iterable[str], what: str) -> str:
    """Return a name that the result has; or else suggest those that are like it."""
    known = list(known)
    if name is None:
        raise InputError(f"Name the {what} to explain, such as {examples(known)}.")
    if name not in known:
        close = get_close_matches(str(name), known) or known
        raise InputError(
            f"The results have no {what} {name!r}. Choose one such as {examples(close)}."
        )
    return name


def find_sample(sample: str | None, known: Iterable[object]) -> str:
    """Return the result's own name of a sample. A TCGA barcode may have any length."""
    names = list(map(str, known))
    found = barcodes.join_names([sample], names)[sample] if sample else []
    return find_name(found[0] if found else sample, names, "sample")
