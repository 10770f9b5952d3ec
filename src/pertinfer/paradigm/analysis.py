"""Fit PARADIGM to discretised evidence, and infer each patient's activities.

For the hidden states x of a pathway and one patient's observations o, the model is

    P(x, o) ∝ ∏ vote(x_v | parents of v) × ∏ θ_t(o_gt | the state of gene g that type t observes).

The votes are fixed. The tables θ, one per data type, are shared by all genes, pathways and
patients, and are estimated by EM unless they are given. The posterior marginals give the IPAs,
which are tested against those of null samples.
"""

import logging
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from pertinfer.data.pathway import Pathway
from pertinfer.errors import InputError, examples
from pertinfer.io.pathways.collection import refuse_repeated_names
from pertinfer.paradigm.activities import Activities, ParadigmModel
from pertinfer.paradigm.changes import pathway_changes
from pertinfer.paradigm.em import EmFit, EmSettings, learn_tables
from pertinfer.paradigm.engine import CompiledPathway, compile_pathways, over_cohort
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.nulls import NullDesign, infer_nulls
from pertinfer.paradigm.significance import assess
from pertinfer.paradigm.summaries import by_pathway, by_sample
from pertinfer.paradigm.tables import Tables, given_tables, starting_tables
from pertinfer.settings import ParadigmSettings

_LEAST_MEASURED = 0.02  # share of all pathway genes; fewer means that the names do not match


def analyse(
    pathways: Sequence[Pathway], evidence: Evidence, settings: ParadigmSettings, threads: int = 1
) -> Activities:
    """Run PARADIGM on every pathway and sample."""
    refuse_repeated_names(pathways)
    _check_overlap(pathways, evidence)
    tables = given_tables(settings.params, evidence.data_types)
    given = None if tables is None else EmFit(tables, [], converged=True)
    compiled = compile_pathways(pathways, evidence, threads)
    start = starting_tables(evidence.data_types)
    em = EmSettings(settings.tolerance, settings.max_iterations)
    learned = given or learn_tables(compiled, evidence, start, em, threads)
    for name in learned.constrained:
        logging.getLogger(__name__).warning(
            "EM was kept from reversing the meaning of a state of %s: the samples are too few, or "
            "these data contradict the others. Check them, or give --params.",
            name.replace("_", " "),
        )
    ipa, log_likelihood, converged = _infer_all(compiled, evidence, learned.tables, threads)
    significance = None
    if settings.nulls:
        design = NullDesign(settings.nulls, settings.seed)
        significance = assess(ipa, infer_nulls(compiled, evidence, learned.tables, design, threads))
    changes = pathway_changes(compiled, evidence, learned.tables, bool(settings.nulls), threads)
    samples = by_sample(ipa, *changes)
    genes = [gene for pathway in pathways for gene in pathway.genes]
    steps = list(enumerate(learned.log_likelihoods, 1))
    return Activities(
        ipa=ipa,
        pathways=by_pathway(compiled, evidence, samples, converged, significance),
        pathway_by_sample=samples,
        significance=significance,
        log_likelihood=log_likelihood,
        converged=converged,
        evidence=evidence.summary(),
        trace=pd.DataFrame(steps, columns=["iteration", "log_likelihood"]),
        em_converged=learned.converged,
        em_constrained=learned.constrained,
        model=ParadigmModel(list(pathways), learned.tables, evidence.discretiser),
        states=evidence.select(genes, evidence.samples),
    )


def _check_overlap(pathways: Sequence[Pathway], evidence: Evidence) -> None:
    genes = pd.Index(sorted({gene for pathway in pathways for gene in pathway.genes}))
    expressed = evidence.has("expression")
    for data_type in evidence.data_types:
        measured = pd.Index(evidence.genes)[evidence.has(data_type)]
        shared = genes.isin(measured).sum()
        if data_type == "expression":
            enough = shared > 0 and shared >= _LEAST_MEASURED * min(len(genes), len(measured))
        else:  # a panel may miss the pathways, but then it shares names with the expression
            enough = shared > 0 or measured.empty or (evidence.has(data_type) & expressed).any()
        if not enough:
            raise InputError(
                f"Only {shared} of the pathways' {len(genes):,} genes ({examples(genes)}) are "
                f"among the genes with {data_type.replace('_', ' ')} ({examples(measured)}). Use "
                "gene symbols in both, if need be with --gene-map, and put genes in the rows."
            )


def _infer_all(
    compiled: Sequence[CompiledPathway], evidence: Evidence, tables: Tables, threads: int
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Infer the IPAs of all pathways and samples, with log-likelihoods and convergence."""
    names = pd.Index([one.pathway.name for one in compiled], name="pathway")
    rows = [(one.pathway.name, entity) for one in compiled for entity in one.pathway.entities]
    first_row = np.cumsum([0, *(len(one.pathway.entities) for one in compiled)])
    ipa = np.empty((len(rows), len(evidence.samples)), np.float32)
    log_likelihood = np.empty((len(names), len(evidence.samples)))
    converged = np.empty(log_likelihood.shape, bool)
    infer = partial(CompiledPathway.activities, tables=tables)
    for at, samples, block in over_cohort(infer, compiled, evidence, threads):
        entities = slice(first_row[at], first_row[at + 1])
        ipa[entities, samples], log_likelihood[at, samples], converged[at, samples] = block
    columns = pd.Index(evidence.samples)
    return (
        pd.DataFrame(ipa, pd.MultiIndex.from_tuples(rows, names=["pathway", "entity"]), columns),
        pd.DataFrame(log_likelihood, names, columns),
        pd.DataFrame(converged, names, columns),
    )
