"""Mutation calls, reduced to the mutations that count and the mutated genes of each tumour."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from pertinfer.data import barcodes
from pertinfer.data.cohort import NOTHING_FOUND
from pertinfer.data.inputs import Inputs, Source
from pertinfer.data.labels import MUTATION, make_labels
from pertinfer.data.mutations import (
    ALLELE_FRACTION,
    MUTATION_COLUMNS,
    NON_CODING,
    SILENT,
    protein_changes,
    typed_mutations,
)
from pertinfer.data.notes import Note, dropped_samples
from pertinfer.data.types import MutationRule
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.symbols import GeneNamer
from pertinfer.io.tables.meanings import read_column
from pertinfer.io.tables.vocabularies import CARRIER, SOMATIC
from pertinfer.io.tumours.calls import Calls
from pertinfer.io.tumours.consequences import is_rejected

PAPER_CALLERS = 3  # that must agree by the rule of NEMπ's paper
_DATA = "mutations"
_NO_GENE = ("", ".", "-", "Unknown", "NONE")


def mutation_labels(
    sources: Sequence[Calls], cohort: pd.Index, namer: GeneNamer, inputs: Inputs, notes: list[Note]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Label each gene that enough callers find mutated, and return the mutations behind them."""
    rule = inputs.mutation_rule
    least = max(inputs.min_callers, PAPER_CALLERS if rule == "paper" else 1)
    for path, rows, sequenced in sources:
        detail = f"calls in {len(sequenced):,} samples from {path.name}"
        notes.append(Note(_DATA, "read", len(rows), detail, "calls"))
    origin = ", ".join(str(source.path) for source in sources)
    if not any(source.sequenced for source in sources):
        raise InputError(
            f"{origin}: no calls below the header. Give a sample sheet that names the sample, "
            "or leave the file out."
        )
    for source in sources:
        # A file that shares no sample is an error even if the others match.
        if source.sequenced:
            keys = barcodes.sample_keys(source.sequenced, cohort)
            barcodes.match_samples(keys, cohort, source.path, _DATA)
    calls = _by_caller(sources, cohort)
    if len(calls) and (callers := calls["caller"].nunique()) < least:
        raise InputError(
            f"{origin}: {least} callers must agree, but there are only {callers}. Give a file "
            "per caller or a MAF with a `callers` column, or ask for fewer callers."
        )
    sequenced = _sequenced(sources, cohort, rule, least, notes)
    notes += barcodes.match_samples(sequenced, cohort, origin, _DATA)
    tumours = sequenced.intersection(cohort)
    calls = calls[calls["sample"].isin(tumours)]
    calls = calls.assign(gene=_each(calls["gene"], _genes)).explode("gene")
    calls = calls.assign(gene=namer.rename(calls["gene"]))
    calls, unknown = _counting(calls.reset_index(names="call"), rule, least, origin, notes)
    mutated = calls[["sample", "gene"]].drop_duplicates()
    mutations = calls.assign(protein_change=_each(calls["change"], _changes))
    distinct = mutations.explode("protein_change").groupby(MUTATION_COLUMNS, sort=False)
    mutations = distinct[ALLELE_FRACTION].mean().reset_index()
    without = sorted(tumours.difference(mutated["sample"]))
    labels = [
        make_labels(mutated["sample"], mutated["gene"], MUTATION),
        make_labels(unknown["sample"], unknown["gene"], MUTATION).assign(weight=0.0),
        make_labels(without, NOTHING_FOUND, MUTATION),
    ]
    notes += [
        Note(_DATA, "kept", len(mutated), "mutated genes, counted per sample"),
        Note(_DATA, "kept", len(without), "samples sequenced without a mutation"),
    ]
    return pd.concat(labels, ignore_index=True), typed_mutations(mutations)


def _each(cells: pd.Series, read: Callable[[str], object]) -> pd.Series:
    """Apply `read` once to each distinct cell."""
    return cells.map({cell: read(cell) for cell in cells.unique()}.get).astype(object)


def _genes(cell: str) -> list[str]:
    """Split the overlapping genes that ANNOVAR joins, and drop the transcript that COSMIC adds."""
    return [name.partition("_ENST")[0].strip() for name in re.split("[;,]", cell)]


def _changes(cell: str) -> list[str]:
    return protein_changes(cell) or [""]


def _by_caller(sources: Sequence[Calls], cohort: pd.Index) -> pd.DataFrame:
    """Make a row per call and caller, indexed by call. A file that names none is one caller."""
    parts = []
    for path, rows, _ in sources:
        callers = {cell: _callers(cell) or [_identity(path)] for cell in rows["callers"].unique()}
        parts.append(rows.assign(caller=rows["callers"].map(callers).astype(object)))
    calls = pd.concat(parts, ignore_index=True).explode("caller")
    return calls.assign(sample=barcodes.sample_keys(calls["sample"], cohort))


def _identity(source: Source) -> str:
    return str(source.resolve() if isinstance(source, Path) else id(source.value))


def _callers(cell: str) -> list[str]:
    names = (name.strip("* .") for name in re.split("[;|,]", cell.lower()))
    # MC3 lists VarScan's substitutions and indels under two names.
    return ["varscan" if name.startswith("varscan") else name for name in names if name]


def _sequenced(
    sources: Sequence[Calls], cohort: pd.Index, rule: MutationRule, least: int, notes: list[Note]
) -> set[str]:
    """Find the samples that enough callers have seen for an absent mutation to mean something."""
    seen: Counter[str] = Counter()
    for _, rows, sequenced in sources:
        votes = least if rule != "paper" and (rows["callers"] != "").any() else 1
        seen.update(dict.fromkeys(barcodes.sample_keys(sequenced, cohort), votes))
    needed = len(sources) if rule == "paper" else least
    enough = {name for name, votes in seen.items() if votes >= needed}
    pooled = sum(
        len(source.sequenced) - len(set(barcodes.sample_keys(source.sequenced, cohort)))
        for source in sources
    )
    notes += [
        Note(_DATA, "merged", pooled, "further aliquots of a sample, whose calls are pooled"),
        dropped_samples(
            _DATA, sorted(seen.keys() - enough), f"samples in fewer than {needed} files"
        ),
    ]
    return enough


def _counting(
    calls: pd.DataFrame, rule: MutationRule, least: int, origin: str, notes: list[Note]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the calls that make their gene mutated, and those that leave its status unknown."""

    def drop(chosen: pd.Series, reason: str, shown: str = "") -> pd.DataFrame:
        chosen = chosen.astype(bool)
        if shown:
            reason += f": {examples(calls[shown][chosen].value_counts().index, 6)}"
        kept = calls[~chosen]
        lost = calls["call"].nunique() - kept["call"].nunique()
        notes.append(Note(_DATA, "dropped", lost, reason, "calls"))
        return kept

    def drop_failing(fails: pd.Series, heading: str, column: str, passing: str) -> pd.DataFrame:
        if len(calls) and fails.all():
            raise InputError(
                f"{origin}: no call passes {heading}, which has {examples(calls[column].unique())}."
                f" Write {passing} for the calls that count, or remove the column."
            )
        return drop(fails, f"calls that fail {heading}", column)

    calls = drop(calls["gene"].isin(_NO_GENE), "calls outside genes")
    is_carried = read_column(calls["genotype"], CARRIER, origin) != 0
    calls = drop(~is_carried, "variants that the sample does not have", "genotype")
    unknown = calls[:0]
    if rule == "paper":
        silent = calls["synonymous"].astype(bool)
        silent = silent.groupby([calls["sample"], calls["gene"]]).transform("any")
        calls = drop(silent, "calls in a gene with a synonymous call in that sample")
        _announce_unclassed(calls, origin, "count, as the paper's rule takes any call")
    else:
        calls = drop_failing(_each(calls["filter"], is_rejected), "FILTER", "filter", "PASS")
        somatic = read_column(calls["status"].rename("Mutation_Status"), SOMATIC, origin)
        calls = drop_failing(somatic == 0, "Mutation_Status", "status", "Somatic")
        if (unclassed := calls["class"] == "").mean() > 0.5:
            raise InputError(
                f"{origin}: most calls have no class: "
                f"{examples(calls['effect'][unclassed].value_counts().index, 6)}. Annotate them; "
                "or, if every call counts, give only the columns 'sample' and 'gene' as labels "
                "(--labels)."
            )
        _announce_unclassed(calls, origin, "leave their gene unknown in their sample")
        unknown = calls[unclassed]
        calls = drop(unclassed, "calls without a class", "effect")
        calls = drop(calls["class"].isin([SILENT, NON_CODING]), "silent or non-coding calls")
    callers = calls.groupby(["sample", "gene"])["caller"].transform("nunique")
    return drop(callers < least, f"calls in a gene with under {least} callers"), unknown


def _announce_unclassed(calls: pd.DataFrame, origin: str, outcome: str) -> None:
    if len(effects := calls[calls["class"] == ""].drop_duplicates("call")["effect"]):
        shown = examples(effects.value_counts().index, 6)
        logging.getLogger(__name__).warning(
            "%s: calls without a class %s: %d with %s.", origin, outcome, len(effects), shown
        )
