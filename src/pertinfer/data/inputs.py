"""What a user gives: files, or tables in memory. Importing this loads no library."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

from pertinfer.data.types import (
    FURTHER_TYPES,
    Assay,
    CopyNumberKind,
    DeclaredScale,
    GenomeBuild,
    MutationRule,
)
from pertinfer.errors import InputError, check_choice, check_count

if TYPE_CHECKING:
    from pandas import DataFrame

    # What Python users may pass for a table.
    TableLike: TypeAlias = str | PathLike[str] | DataFrame

FILE_KEYS = (
    *("expression", "log_odds", "labels", "mutations", *FURTHER_TYPES, "clinical", "samples"),
    *("sample_sheet", "gene_map", "symbols", "probe_map", "features", "barcodes", "guides"),
    "guide_targets",
)
REPEATABLE = ("mutations", "clinical")


@dataclass(frozen=True, eq=False)
class InMemory:
    """A DataFrame, AnnData or Cohort in place of a file. Messages call it by its argument."""

    name: str
    value: Any

    def __str__(self) -> str:
        return self.name

    def is_dir(self) -> bool:
        return False


Source = Path | InMemory


def as_source(value: Any, argument: str) -> Source | None:
    if value is None or isinstance(value, InMemory):
        return value
    return Path(value) if isinstance(value, str | PathLike) else InMemory(argument, value)


@dataclass(frozen=True)
class Inputs:
    """One data set's files and how to read them; see docs/input.md and docs/screens.md.

    Each of `FILE_KEYS` may be given as a path or as a table, and becomes a `Source`.
    """

    # A matrix, a folder with a file per sample, a cBioPortal study, or single cells.
    expression: Source | None = None
    scale: DeclaredScale | None = None
    log_odds: Source | None = None
    assay: Assay | None = None
    # Every matrix already holds -1, 0 and 1.
    discrete: bool = False
    gene_map: Source | None = None
    symbols: Source | None = None
    labels: Source | None = None
    mutations: Sequence[Source] = ()
    min_callers: int = 1
    mutation_rule: MutationRule = "non-silent"
    copy_number: Source | None = None
    copy_number_kind: CopyNumberKind | None = None
    genome_build: GenomeBuild | None = None  # of copy-number segments
    methylation: Source | None = None
    probe_map: Source | None = None
    protein: Source | None = None
    clinical: Sequence[Source] = ()
    samples: Source | None = None
    # Columns of those tables, or of `obs`, to hold fixed beside the batch.
    adjust_for: Sequence[str] = ()
    sample_sheet: Path | None = None
    features: Path | None = None
    barcodes: Path | None = None
    guides: Source | None = None
    guide_targets: Source | None = None
    # Further names of a screen's control guides or targets; `none` if it has no controls.
    controls: Sequence[str] = ()
    # Of an AnnData: where its values, labels and batches are, and which rows to keep.
    layer: str | None = None
    label_column: str | None = None
    batch_column: str | None = None
    subset: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        for key in FILE_KEYS:
            value = getattr(self, key)
            if key in REPEATABLE:
                listed = value if isinstance(value, list | tuple) else [value]
                value = tuple(as_source(item, key) for item in listed if item is not None)
            else:
                value = as_source(value, key)
            object.__setattr__(self, key, value)
        object.__setattr__(self, "adjust_for", tuple(names_in(self.adjust_for) or ()))
        object.__setattr__(self, "controls", tuple(names_in(self.controls) or ()))
        if isinstance(self.subset, str | list | tuple):
            object.__setattr__(self, "subset", _subset(self.subset))
        check_choice("assay", self.assay, get_args(Assay))
        check_choice("scale", self.scale, get_args(DeclaredScale))
        check_choice("copy-number kind", self.copy_number_kind, get_args(CopyNumberKind))
        check_choice("genome build", self.genome_build, get_args(GenomeBuild))
        check_choice("mutation rule", self.mutation_rule, get_args(MutationRule))
        check_count("min_callers", self.min_callers, 1)
        if self.labels and self.label_column:
            raise InputError("Give either a table of labels or a column of labels.")

    @property
    def matrix(self) -> Source:
        """The expression, or the log odds that stand in for it."""
        if source := self.expression or self.log_odds:
            return source
        raise InputError("Give the expression.")

    @property
    def measurements(self) -> dict[str, Source]:
        """The data types that are given beside expression."""
        return {name: source for name in FURTHER_TYPES if (source := getattr(self, name))}

    def given(self, *keys: str) -> list[str]:
        """Those of the keys that are set."""
        return [key for key in keys if getattr(self, key)]

    def check_files(self) -> None:
        """Refuse at once what would otherwise fail after the large files are read."""
        for path in paths_in(self):
            if not path.exists():
                raise InputError(f"{path} does not exist. Check the path.")


def paths_in(settings: Any) -> list[Path]:
    """The files and folders that a dataclass of settings names."""
    values = (getattr(settings, field.name) for field in fields(settings))
    items = (item for value in values for item in (value if type(value) is tuple else [value]))
    return [item for item in items if isinstance(item, Path)]


def _subset(conditions: str | Sequence[str]) -> dict[str, list[str]]:
    """Parse the command line's COLUMN=VALUE."""
    subset: dict[str, list[str]] = {}
    for condition in [conditions] if isinstance(conditions, str) else conditions:
        column, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"The subset is {condition!r}. Write COLUMN=VALUE, as in gem_group=1.")
        subset.setdefault(column, []).append(value)
    return subset


def names_in(names: str | Iterable[object] | None) -> list[str] | None:
    """A list, also from `A,B,C`."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return None if names is None else list(map(str, names))


def is_store(path: Path) -> bool:
    """Whether a path is of an AnnData or a MuData, which can be read a block at a time."""
    return path.suffix.lower() in (".h5ad", ".h5mu") or is_zarr(path)


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in (".zgroup", "zarr.json"))
