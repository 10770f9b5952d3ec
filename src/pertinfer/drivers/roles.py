"""One role per gene, a loss or a gain of function, from four lines of evidence.

Two lines can show that a gene's mutations act: their spectrum, and SHIFT. Two more can only say in
which direction, since passengers show them too. Mutants that have fewer copies of the gene than
wild types have lost its second allele, and those with more have amplified the mutant one. Less
of its mRNA supports a loss, but contradicts no gain, since feedback lowers the mRNA of an
overactive gene. Likewise more of it says nothing. Copies and mRNA are regressed on the genotype,
with the confounders held fixed. They must differ both with and without the subtypes held fixed too:
a subtype can bring its own copies, and one that the gene itself makes can feign a difference.

A gene has a role if its spectrum or SHIFT is significant, and all lines that speak agree.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pertinfer.data.blocks import Floats
from pertinfer.data.genotypes import MUTANT, UNKNOWN
from pertinfer.data.p_genes import PGene, calls_of
from pertinfer.data.types import COPY_NUMBER
from pertinfer.drivers.spectrum import LEAST_MUTANTS, genome_wide_q_values
from pertinfer.drivers.tumours import LEVEL, Tumours
from pertinfer.paradigm.shifts.result import ShiftResult
from pertinfer.preprocess.discretise import centred_measurement
from pertinfer.preprocess.lesions import DEEP_CHANGE
from pertinfer.stats.false_discovery import benjamini_hochberg
from pertinfer.stats.regression import ROUNDING, adjusted_slopes, orthonormal_basis, residuals

LOSS, GAIN, CONFLICT, NONE = "loss", "gain", "conflict", "none"
LOWER, HIGHER, UNTESTED = "lower", "higher", "untested"
# The lines of evidence, by their columns, as a verdict names them.
LINES = {
    "spectrum": "its spectrum",
    "shift": "SHIFT",
    "copy_number": "its copy number",
    "mrna": "its own mRNA",
}
DIRECTION_LEVEL = 0.01  # below this p-value, copies and mRNA speak for a direction
_SPECTRUM = [
    *("truncating_share", "expected_truncating_share", "truncation_p_value"),
    *("hotspot", "hotspot_share", "hotspot_p_value", "spectrum_p_value"),
]


def gene_roles(
    tumours: Tumours,
    p_genes: Sequence[PGene],
    status: Mapping[str, np.ndarray],
    shifts: Sequence[ShiftResult],
    are_chosen: bool,
) -> pd.DataFrame:
    """Make a row per P-gene."""
    names = pd.Index([p_gene.name for p_gene in p_genes], name="gene")
    # A group has no spectrum, copies or mRNA of its own: its members may differ in their roles.
    own = pd.Series([one.genes[0] if len(one.genes) == 1 else None for one in p_genes], names)
    spectra = member_spectra(tumours, p_genes, are_chosen)
    has_spectrum = [_has_spectrum(one, spectra, tumours.spectra.calls) for one in p_genes]
    table = spectra.reindex(own.where(has_spectrum)).set_axis(names).fillna({"spectrum": UNTESTED})
    table = table.join(_shifts(names, shifts))
    levels = pd.DataFrame([_levels(tumours, own[name], status[name]) for name in names], names)
    for line, directions in (("copy_number", (LOSS, GAIN)), ("mrna", (LOWER, HIGHER))):
        effect, p_value = levels[f"{line}_difference"], levels[f"{line}_p_value"]
        table[[effect.name, p_value.name]] = pd.concat([effect, p_value], axis=1)
        table[line] = np.select(
            [p_value.isna(), p_value >= DIRECTION_LEVEL, effect < 0],
            [UNTESTED, NONE, directions[0]],
            directions[1],
        )
    acts = (table["spectrum_q_value"] < LEVEL) | table["shift"].isin([LOSS, GAIN])
    loss, gain = ((table[list(LINES)] == one).any(axis=1) for one in (LOSS, GAIN))
    loss |= (table["mrna"] == LOWER) & ~gain
    role = np.select([~acts, loss & gain, loss, gain], [NONE, CONFLICT, LOSS, GAIN], NONE)
    mutants = [len(tumours.one_per_patient(status[name] == MUTANT)) for name in names]
    first = pd.DataFrame({"role": role, "mutants": mutants}, names).join(table[list(LINES)])
    return first.join(table.drop(columns=list(LINES)).fillna({"hotspot": ""}))


def member_spectra(tumours: Tumours, p_genes: Sequence[PGene], are_chosen: bool) -> pd.DataFrame:
    """Make a row per gene in these P-genes. Those that `are_chosen` answer for the genome."""
    every = tumours.spectra.genes
    table = every.reindex(list(dict.fromkeys(gene for one in p_genes for gene in one.genes)))
    p_values = table["spectrum_p_value"].where(table["mutants"] >= LEAST_MUTANTS)
    table = table[_SPECTRUM].assign(
        spectrum_q_value=genome_wide_q_values(every)
        if are_chosen
        else benjamini_hochberg(p_values.to_numpy(float))
    )
    return table.assign(spectrum=_directions(table))


def selected_calls(calls: pd.DataFrame, spectra: pd.DataFrame) -> pd.DataFrame:
    """Let chance explain all calls of a gene whose spectrum is not significant.

    It also explains the truncating calls of a gene whose spectrum shows no loss.
    """
    own = spectra.reindex(calls["gene"]).set_axis(calls.index)
    is_selected = np.where(
        calls["truncates"], own["spectrum"] == LOSS, own["spectrum_q_value"] < LEVEL
    )
    return calls.assign(unexplained=calls["unexplained"] * is_selected)


def _has_spectrum(p_gene: PGene, spectra: pd.DataFrame, calls: pd.DataFrame) -> bool:
    """Some of a gene's calls have its spectrum only if they are among those that make it."""
    if len(p_gene.genes) > 1 or not all(part.which for part in p_gene.parts):
        return len(p_gene.genes) == 1
    own = selected_calls(calls_of(p_gene, calls), spectra)
    is_loss = spectra.at[p_gene.genes[0], "spectrum"] == LOSS
    return bool(own["unexplained"][own["truncates"] == is_loss].any())


def _directions(spectra: pd.DataFrame) -> np.ndarray:
    """Say which way significant spectra point.

    Tumour suppressors have hotspots too, so those show a gain only where truncation is rare.
    """
    truncation, hotspot = spectra["truncation_p_value"], spectra["hotspot_p_value"].fillna(1)
    is_rare = spectra["truncating_share"].fillna(0) <= spectra["expected_truncating_share"]
    is_gain, is_loss = is_rare & (hotspot < truncation), truncation < hotspot.clip(lower=LEVEL)
    q_values = spectra["spectrum_q_value"]
    return np.select(
        [q_values.isna(), q_values >= LEVEL, is_gain, is_loss],
        [UNTESTED, NONE, GAIN, LOSS],
        NONE,
    )


def _shifts(names: pd.Index, shifts: Sequence[ShiftResult]) -> pd.DataFrame:
    """Take each gene from the first result that scored it: the best of several would flatter."""
    table = pd.DataFrame(
        {"shift": UNTESTED, "shift_separation": np.nan, "shift_q_value": np.nan}, names
    ).assign(shift_collection="")
    for result in reversed(shifts):
        rows = result.shift[result.shift["p_value"].notna() & result.shift.index.isin(names)]
        found = [rows["call"], rows["m_separation"], rows["q_value"], result.collection]
        for column, values in zip(table, found, strict=True) if len(rows) else ():
            table.loc[rows.index, column] = values
    return table


def _levels(tumours: Tumours, gene: str | None, status: np.ndarray) -> dict[str, float]:
    """Compare copies and mRNA of mutants and wild types, in tumours without a deep lesion."""
    copies = mrna = np.full(len(status), np.nan)
    if COPY_NUMBER in tumours.cohort.measurements:
        measured = centred_measurement(tumours.cohort, COPY_NUMBER)
        if gene in measured.index:
            copies = measured.loc[gene].rename(index=str)[tumours.samples].to_numpy(float)
    if gene in tumours.expression.index:
        mrna = tumours.expression.loc[gene].to_numpy(float)
    status = np.where(np.abs(copies) > DEEP_CHANGE, UNKNOWN, status)
    design = tumours.design(gene or "")
    found: dict[str, float] = {}
    for line, values in (("copy_number", copies), ("mrna", mrna)):
        cases = tumours.one_per_patient((status != UNKNOWN) & ~np.isnan(values))
        (plain, plain_p), (difference, p_value) = (
            _difference(values[cases], status[cases] == MUTANT, held[cases])
            for held in (design, np.hstack([design, tumours.subtypes]))
        )
        p_value = 1.0 if plain * difference < 0 else np.maximum(plain_p, p_value)
        found |= {f"{line}_difference": difference, f"{line}_p_value": p_value}
    return found


def _difference(values: Floats, is_mutant: np.ndarray, design: Floats) -> tuple[float, float]:
    """Take the larger of the plain and the robust p-value: either errs alone with few mutants."""
    if min(is_mutant.sum(), (~is_mutant).sum()) < LEAST_MUTANTS:
        return np.nan, np.nan
    basis = orthonormal_basis(design)
    if np.square(residuals(is_mutant, basis)).sum() < ROUNDING:
        return np.nan, np.nan
    fits = [adjusted_slopes(values, is_mutant, basis, robust=one) for one in (False, True)]
    return float(fits[0].effects), max(float(fit.p_values()) for fit in fits)
