"""Sample names: TCGA barcodes join by sample, all other names as they are written."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

import pandas as pd

from pertinfer.data.notes import Note, dropped_samples
from pertinfer.errors import InputError, examples

_BARCODE = re.compile(
    r"TCGA[-._]([A-Z0-9]{2})[-._]([A-Z0-9]{4})(?:[-._](\d\d)[A-Z]?(?:[-._][-.\w]+)?|\.\d)?",
    re.IGNORECASE,
)
# Sample types: primary solid tumour, and primary blood cancer from blood or marrow.
_PRIMARY_TYPES = ("01", "03", "09")
_METASTATIC_TYPES = ("06", "07")
_NORMAL_TYPES = ("10", "11", "12", "13", "14")


def is_barcode(name: str) -> bool:
    return _BARCODE.fullmatch(name) is not None


def patient_of(name: str) -> str:
    """The first 12 characters of a barcode; any other name as it is."""
    match = _BARCODE.fullmatch(name)
    return f"TCGA-{match[1]}-{match[2]}".upper() if match else name


def sample_type(name: str) -> str | None:
    match = _BARCODE.fullmatch(name)
    return match[3] if match else None


def is_normal(name: str) -> bool:
    return sample_type(name) in _NORMAL_TYPES


def is_metastasis(name: str) -> bool:
    return sample_type(name) in _METASTATIC_TYPES


def in_cohort(names: Collection[str]) -> list[str]:
    """Normals, one tumour of each patient, and all names that are not barcodes of samples."""
    tumours = set(_tumours(names).values())
    return [n for n in names if n in tumours or sample_type(n) in (None, *_NORMAL_TYPES)]


def _tumours(names: Iterable[str]) -> dict[str, str]:
    """Each patient's primary tumour, or else the metastasis."""
    ranks = {kind: rank for rank, kind in enumerate((*_PRIMARY_TYPES, *_METASTATIC_TYPES))}
    ranked = [(ranks[kind], name) for name in names if (kind := sample_type(name) or "") in ranks]
    return {patient_of(name): name for _, name in sorted(ranked, reverse=True)}


def sample_keys(names: Iterable[str], cohort: Iterable[str] = ()) -> list[str]:
    """The names to join by. A patient's barcode stands for the tumour, never the normal."""
    tumours = _tumours(cohort)

    def key(name: str) -> str:
        if not is_barcode(name):
            return name
        patient, kind = patient_of(name), sample_type(name)
        return f"{patient}-{kind}" if kind else tumours.get(patient, f"{patient}-01")

    listed = list(names)
    keys = {name: key(name) for name in set(listed)}
    return [keys[name] for name in listed]


def names_by_key(samples: Iterable[str]) -> dict[str, list[str]]:
    """The samples, as they are named, under the names to join by."""
    names, found = list(samples), defaultdict(list)
    for name, key in zip(names, sample_keys(names), strict=True):
        found[key].append(name)
    return found


def join_names(names: Iterable[str], samples: Iterable[str]) -> dict[str, list[str]]:
    """Per name, the samples that it stands for: the one that is so named, or those of its key."""
    known = dict.fromkeys(samples)
    joined = {name: [name] if name in known else [] for name in names}
    if others := [name for name, found in joined.items() if not found and is_barcode(name)]:
        by_key = names_by_key(known)
        for name, key in zip(others, sample_keys(others, list(by_key)), strict=True):
            joined[name] = by_key.get(key, [])
    return joined


def first_aliquots(names: Iterable[str], keys: Iterable[str]) -> dict[str, int]:
    """Per key, the position of the name that sorts first, whatever the order in the file."""
    spelled = [re.sub(r"[._]", "-", name).upper() for name in names]
    chosen: dict[str, int] = {}
    for position, key in enumerate(keys):
        if key not in chosen or spelled[position] < spelled[chosen[key]]:
            chosen[key] = position
    return chosen


def columns_by_sample(
    names: pd.Index, data: str, cohort: Iterable[str] = ()
) -> tuple[dict[str, int], list[Note]]:
    """Each sample's column in a matrix."""
    chosen = first_aliquots(names, sample_keys(names, cohort))
    further = names.delete(list(chosen.values()))
    patients = sum(is_barcode(name) and not sample_type(name) for name in names)
    rule = "further aliquots of a sample (the barcode that sorts first is kept)"
    return chosen, [
        Note(data, "matched", patients, "patient barcodes, taken as their tumours"),
        dropped_samples(data, sorted(further), rule),
    ]


def match_samples(
    names: Iterable[str], cohort: Collection[str], path: object, data: str
) -> list[Note]:
    """Count the samples that join the cohort. None at all is an error."""
    distinct = set(names)
    foreign = sorted(distinct.difference(cohort))
    if not (matched := len(distinct) - len(foreign)):
        raise no_shared_samples(path, foreign, cohort)
    return [
        Note(data, "matched", matched, f"of {len(cohort):,} samples", "samples"),
        dropped_samples(data, foreign, "samples not in the cohort"),
    ]


def no_shared_samples(path: object, names: list[str], cohort: Iterable[str]) -> InputError:
    return InputError(
        f"{path} shares no sample with the expression data: it has {examples(names) or 'none'}, "
        f"they have {examples(cohort)}. Use the same names in both, and check that no matrix is "
        "transposed: samples go in columns."
    )
