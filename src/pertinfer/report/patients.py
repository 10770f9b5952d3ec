"""The joined answer: a row per patient and P-gene, with what was seen and what was inferred."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.blocks import block_slices, gene_rows
from pertinfer.data.cohort import CONTROL
from pertinfer.data.p_genes import gene_of
from pertinfer.drivers import Result as DriverResult
from pertinfer.drivers.suspects import SEPARATOR
from pertinfer.drivers.variants import ACTS
from pertinfer.nempi.accuracy import may_be_subtype
from pertinfer.nempi.validation import CALL
from pertinfer.paradigm.significance import LEVEL
from pertinfer.report.activities import extremes, own_activities
from pertinfer.report.findings import Findings, Perturbations
from pertinfer.report.observed import LESION_WORDS, observations

MOST_PATHWAYS = 5  # named in a row
NOT_SCORED = "not scored"


class _Change(NamedTuple):
    """A pathway that is changed in one patient. The most significant sorts first."""

    q_value: float
    minus_score: float
    text: str
    genes: frozenset[str]


def patient_table(findings: Findings) -> pd.DataFrame:
    """Columns of absent methods and data types are left out; docs/output.md explains the rest.

    A cell keeps only the rows of its labels, its calls and its likeliest gene. Without P-genes
    there is a row per sample.
    """
    table = _gene_rows(findings) if findings.genes else pd.DataFrame({"sample": findings.samples})
    if findings.drivers:
        table = _with_verdicts(table, findings.drivers)
    if findings.screen:
        table = _with_responses(table, findings.screen.cells, findings)
    if findings.activity:
        for name, values in own_activities(findings.activity, findings.genes).items():
            if len(values):
                pairs = pd.MultiIndex.from_frame(table[["gene", "sample"]])
                table[name] = values.stack().reindex(pairs).to_numpy(float)
        table = table.join(extremes(findings.activity), on="sample")
    if findings.shift:
        table = table.assign(**_shift_columns(findings, table))
    if any(activities.is_tested for activities in findings.paradigm.values()):
        table = table.assign(**_pathway_columns(findings, table))
    return table


def _with_verdicts(table: pd.DataFrame, drivers: DriverResult) -> pd.DataFrame:
    """Add the gene's role, the tumour's variants with the likeliest's verdict, and any cause."""
    pair = ["sample", "gene"]
    calls = drivers.variants.sort_values("probability", ascending=False, kind="stable")
    changes = calls["protein_change"].replace("", None).fillna(calls["class"])
    likeliest = calls.drop_duplicates(pair).set_index(pair)
    of_calls = {
        "variants": changes.groupby([calls[key] for key in pair]).agg(SEPARATOR.join),
        "variant_acts": likeliest["probability"].astype(float),
        "variant_verdict": likeliest["verdict"],
    }
    table = table.join(drivers.genes["role"], on="gene").join(pd.DataFrame(of_calls), on=pair)
    table = table.join(drivers.suspects.set_index(pair)[["explanation", "cause"]], on=pair)
    if "label_contradicted" in table:  # `drivers` weighs more than this tumour's expression
        table["label_contradicted"] &= table["variant_verdict"] != ACTS
    if "trust" not in table:
        table = table.join(drivers.genes["trust"], on="gene")
    return table


def _with_responses(table: pd.DataFrame, cells: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """Every target that a cell carries gets a row, P-gene or not."""
    names = {"probability": "response_probability", "strength": "response_strength"}
    cells = cells.rename(columns=names).astype({"sample": str})
    if "gene" not in table:
        table = table.merge(cells, "left", "sample")
        is_control = table["sample"].isin(findings.cohort.samples.index[findings.cohort.is_control])
        return table.assign(gene=table["gene"].mask(is_control & table["gene"].isna(), CONTROL))
    joined = table.merge(cells, "outer", ["sample", "gene"])
    for name in table.select_dtypes(bool):
        joined[name] = joined[name].eq(True)
    if "label" in joined:
        joined["label"] = joined["label"].fillna("labelled")
    order = np.argsort(findings.samples.get_indexer(joined["sample"]), kind="stable")
    return joined.iloc[order].reset_index(drop=True)


def _gene_rows(findings: Findings) -> pd.DataFrame:
    """A few genes at a time: in a large screen, words for all cells would fill the memory."""
    genes, samples = findings.genes, findings.samples
    probability = None
    if findings.nempi:
        probability = findings.nempi.out_of_fold.reindex(index=genes, columns=samples)
    kept = np.ones((len(genes), len(samples)), bool)
    if probability is not None and findings.is_screen:
        values = np.nan_to_num(probability.to_numpy())
        kept = (np.arange(len(genes))[:, None] == values.argmax(axis=0)) | (values > CALL)
    parts = [
        _rows_of(findings, genes[cut], kept[cut], probability)
        for cut in block_slices(len(genes), len(samples))
    ]
    table = pd.concat(parts)
    table = table.iloc[np.argsort(samples.get_indexer(table["sample"]), kind="stable")]
    table = table.reset_index(drop=True)
    has_lesion = table.pop("has_lesion").to_numpy()
    levels = {name: table.pop(name) for name in ("expression", "expression_z")}
    if findings.nempi:
        table = _judged(table, findings.nempi, has_lesion)
    return table.assign(other_lesions=_other_lesions(table, has_lesion), **levels)


def _rows_of(
    findings: Findings, genes: list[str], kept: NDArray[np.bool_], probability: pd.DataFrame | None
) -> pd.DataFrame:
    """The rows that are `kept`, genes by samples, or have a lesion."""
    samples = findings.samples
    matrices = dict(observations(findings.cohort, genes, samples))
    has_lesion = np.zeros(kept.shape, bool)
    for words in matrices.values():
        has_lesion |= words.isin(LESION_WORDS).to_numpy()
    if probability is not None:
        matrices["probability"] = probability.loc[genes]
    rows, columns = np.nonzero(kept | has_lesion)
    table = pd.DataFrame({"sample": samples[columns], "gene": np.array(genes, object)[rows]})
    for name, matrix in matrices.items():
        table[name] = matrix.to_numpy()[rows, columns]
    expression = gene_rows(findings.expression, list(map(gene_of, genes)))[samples]
    spread = expression.std(axis=1).replace(0, np.nan)
    z_scores = expression.sub(expression.mean(axis=1), axis=0).div(spread, axis=0)
    return table.assign(
        has_lesion=has_lesion[rows, columns],
        expression=expression.to_numpy()[rows, columns],
        expression_z=z_scores.to_numpy()[rows, columns],
    )


def _judged(
    table: pd.DataFrame, nempi: Perturbations, has_lesion: NDArray[np.bool_]
) -> pd.DataFrame:
    """Only NEMπ's suspects look perturbed: a high probability may be all due to the tissue."""
    pairs = pd.MultiIndex.from_frame(table[["sample", "gene"]])
    is_suspect, is_contradicted = (
        pairs.isin(pd.MultiIndex.from_frame(listed[["sample", "gene"]]))
        for listed in (nempi.suspects, nempi.contradicted)
    )
    return table.assign(
        trust=table["gene"].map(nempi.accuracy["trust"]),
        has_effects=table["gene"].map(nempi.accuracy["has_effects"]),
        may_be_subtype=table["gene"].map(may_be_subtype(nempi.accuracy)),
        perturbed_without_lesion=is_suspect & ~has_lesion,
        label_contradicted=is_contradicted,
    )


def _other_lesions(table: pd.DataFrame, has_lesion: NDArray[np.bool_]) -> list[str]:
    """Per row, the sample's other P-genes with a lesion, which may explain how it looks."""
    pairs = table[["sample", "gene"]].to_numpy()
    hit = defaultdict(list)
    for sample, gene in pairs[has_lesion]:
        hit[sample].append(gene)
    return ["; ".join(other for other in hit[sample] if other != gene) for sample, gene in pairs]


def _shift_columns(findings: Findings, table: pd.DataFrame) -> dict[str, pd.Series]:
    """From the first collection that could score the gene: the best of several would flatter."""
    call, is_open = pd.Series(NOT_SCORED, table.index), pd.Series(True, table.index)
    shift, source = pd.Series(np.nan, table.index), pd.Series("", table.index)
    pairs = pd.MultiIndex.from_frame(table[["gene", "sample"]])
    for collection, result in findings.shift.items():
        calls, scores = result.shift, result.scores
        scored = calls["call"][calls["p_value"].notna()]
        chosen = table["gene"].isin(scored.index) & is_open
        is_open &= ~chosen
        if chosen.any():
            call[chosen], source[chosen] = table["gene"][chosen].map(scored), collection
            shift[chosen] = scores["shift"].reindex(pairs[chosen]).to_numpy(float)
    return {"shift_call": call, "shift": shift, "shift_collection": source}


def _pathway_columns(findings: Findings, table: pd.DataFrame) -> dict[str, list]:
    changes = _changes(findings)
    counts, holding, named = [], [], []
    for sample, gene in table.reindex(columns=["sample", "gene"]).to_numpy():
        own = [change.text for change in changes[sample] if gene in change.genes]
        rest = [change.text for change in changes[sample] if gene not in change.genes]
        counts.append(len(own) + len(rest))
        holding.append(len(own))
        named.append("; ".join((own + rest)[:MOST_PATHWAYS]))
    with_gene = {"changed_with_gene": holding} if "gene" in table else {}
    return {"changed_pathways": counts, **with_gene, "pathways": named}


def _changes(findings: Findings) -> defaultdict[str, list[_Change]]:
    changes = defaultdict(list)
    for collection, activities in findings.paradigm.items():
        prefix = f"{collection}: " if len(findings.paradigm) > 1 else ""
        known = {
            pathway.name: (prefix + (pathway.title or pathway.name), frozenset(pathway.genes))
            for pathway in activities.model.pathways
        }
        changed = activities.pathway_by_sample[
            activities.pathway_by_sample["q_value"].astype(float) <= LEVEL
        ]
        measures = changed[["q_value", "score", "direction"]]
        for (name, sample), q_value, score, direction in measures.itertuples():
            title, genes = known[name]
            changes[sample].append(_Change(q_value, -score, f"{title} ({direction})", genes))
    for found in changes.values():
        found.sort()
    return changes
