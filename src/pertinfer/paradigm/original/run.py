"""One run as a config of the original program describes it."""

import logging
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.pathway import Pathway
from pertinfer.errors import InputError, examples
from pertinfer.paradigm.em import EmFit, is_reversed, learn_tables
from pertinfer.paradigm.engine import CompiledPathway, attach_evidence, over_cohort
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.exact import compile_exact
from pertinfer.paradigm.graph import Backend, FactorGraph, expand
from pertinfer.paradigm.loopy import compile_loopy
from pertinfer.paradigm.original.config import Config
from pertinfer.paradigm.original.splitting import split_hubs

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class OriginalResult:
    ipa: pd.DataFrame  # entities by samples
    samples: pd.DataFrame  # log_likelihood, converged
    fit: EmFit
    inference: str
    reversed_tables: list[str]


def run_original(
    pathway: Pathway, evidence: Evidence, config: Config, threads: int = 1
) -> OriginalResult:
    used = {edge.symbol for edge in pathway.interactions}
    if config.symbols is not None and (unmapped := sorted(used.difference(config.symbols))):
        raise InputError(f"The interaction map lacks the pathway's {examples(unmapped)}. Add it.")
    compiled = _compile(pathway, evidence, config)
    fixed = tuple(name for name in evidence.data_types if name not in config.learned)
    settings = replace(config.em, as_original=True, fixed=fixed)
    fit = learn_tables([compiled], evidence, dict(config.tables), settings, threads)
    infer = partial(CompiledPathway.activities, tables=fit.tables)
    blocks = [block for _, _, block in over_cohort(infer, [compiled], evidence, threads)]
    ipa, log_z, converged = (np.concatenate(part, axis=-1) for part in zip(*blocks, strict=True))
    samples = pd.Index(evidence.samples, name="sample")
    result = OriginalResult(
        ipa=pd.DataFrame(ipa, pd.Index(list(pathway.entities), name="entity"), evidence.samples),
        samples=pd.DataFrame({"log_likelihood": log_z, "converged": converged}, samples),
        fit=fit,
        inference=compiled.inference,
        reversed_tables=[suffix for suffix, table in fit.tables.items() if is_reversed(table)],
    )
    _warn(result, config)
    return result


def _compile(pathway: Pathway, evidence: Evidence, config: Config) -> CompiledPathway:
    graph, variables = expand(pathway)
    if config.max_in_degree:
        chained = {
            variable
            for (name, node), variable in variables.items()
            if node != "genome" and (name, "genome") in variables
        }
        graph = split_hubs(graph, config.max_in_degree, chained)
    nodes = [matrix.node for matrix in config.matrices]
    plan = partial(_backend, config=config)
    return attach_evidence(pathway, graph, variables, evidence, nodes, plan)


def _backend(graph: FactorGraph, observed: NDArray[np.int32], config: Config) -> Backend:
    exact = None if config.method == "BP" else compile_exact(graph, observed)
    if exact is None and config.method == "JTREE":
        raise InputError("method=JTREE is not supported on a pathway this wide. Use method=BP.")
    return exact or compile_loopy(graph, observed, config.tolerance)


def _warn(result: OriginalResult, config: Config) -> None:
    if config.without_effect:
        logger.warning(
            "These settings of the original's solver have no effect here: %s.",
            ", ".join(config.without_effect),
        )
    if result.reversed_tables:
        logger.warning(
            "THE SIGNS OF THESE IPAs CANNOT BE TRUSTED. In the tables of %s an observation "
            "favours a state other than its own, so a high gene can get a negative IPA. EM does "
            "this on little data. Learn on a cohort, or set max_iters=0.",
            examples(result.reversed_tables),
        )
    if unconverged := (~result.samples["converged"]).sum():
        logger.warning(
            "Belief propagation did not converge for %d samples; see samples.tsv.", unconverged
        )
