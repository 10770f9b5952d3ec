"""Which observations moved one patient's IPA of one entity: each is left out in turn."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pertinfer.data.pathway import Pathway
from pertinfer.errors import InputError
from pertinfer.paradigm.activities import Activities, ParadigmModel
from pertinfer.paradigm.engine import SAMPLES_PER_BLOCK, compile_pathway
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.tables import Tables
from pertinfer.preprocess.discretise import MISSING, STATE_NAMES
from pertinfer.progress import with_progress
from pertinfer.results.interface import find_name, find_sample
from pertinfer.results.store import load_model
from pertinfer.threads import blocks, in_threads

logger = logging.getLogger(__name__)

NEAREST = 500  # observations per pathway; a merged network has over ten thousand


def explain(
    fitted: Activities | str | Path,
    sample: str | None,
    entity: str | None,
    pathway: str | None = None,
    *,
    nearest: int = NEAREST,
    threads: int = 1,
) -> pd.DataFrame:
    """Show which observations moved one patient's activity of one entity.

    Parameters
    ----------
    fitted
        A result of `fit` or `predict`, or its folder.
    sample, entity
        The patient, and a gene, complex, family or process.
    pathway
        A name or title. By default, every pathway that holds the entity.
    nearest
        The most observations that are tried per pathway, by their `distance` in interactions.
    threads
        Their number never changes a result.

    Returns
    -------
    A row per observation. `effect` is the IPA less the IPA without it, the largest first.

    Examples
    --------
    >>> result = paradigm.fit(pathways, counts, nulls=0)
    >>> "effect" in paradigm.explain(result, counts.columns[0], "simGUARD")
    True
    """
    if isinstance(fitted, Activities):
        model, evidence = fitted.model, fitted.states
    else:
        model = load_model(Path(fitted, "model"), ParadigmModel)
        evidence = load_model(Path(fitted, "states"), Evidence)
    known = find_sample(sample, evidence.samples)
    if nearest < 1:
        raise InputError(f"nearest is {nearest}. Ask for 1 or more observations.")
    pathways = model.pathways if pathway is None else [find_pathway(model.pathways, pathway)]
    places = [(one, name) for one in pathways for name in one.entities if name == entity] + [
        (one, old) for one in pathways for old, new in one.renamed.items() if new == entity
    ]
    if not places:
        find_name(entity, sorted({x for one in pathways for x in one.entities}), "entity")
    patient = evidence.select(evidence.genes, [known])
    parts = [_leave_out(*place, patient, model.tables, nearest, threads) for place in places]
    return pd.concat(parts, ignore_index=True)


def find_pathway(pathways: Sequence[Pathway], name: str) -> Pathway:
    """The pathway of this name or title."""
    known = {key: one for one in reversed(pathways) for key in (one.title, one.name) if key}
    return known[find_name(name, known, "pathway")]


def _leave_out(
    pathway: Pathway, entity: str, patient: Evidence, tables: Tables, nearest: int, threads: int
) -> pd.DataFrame:
    compiled = compile_pathway(pathway, patient)
    states = patient.states[:, compiled.rows]
    measured = np.array(pathway.proteins, object)[patient.rows(pathway.genes) >= 0]
    layers, proteins = np.nonzero(states[..., 0] != MISSING)
    table = pd.DataFrame(
        {
            "pathway": pathway.name,
            "entity": entity,
            "gene": measured[proteins],
            "data_type": np.array(patient.data_types)[layers],
            "observed": [STATE_NAMES[state] for state in states[layers, proteins, 0]],
            "distance": _distances(pathway, entity).reindex(measured[proteins]).to_numpy(),
        }
    )
    # Observations that no interactions lead to cannot matter.
    table = table.dropna().astype({"distance": int}).sort_values("distance", kind="stable")
    if len(table) > nearest:
        logger.warning(
            "%s: only the nearest %d of %d observations are tried; see --nearest.",
            *(pathway.name, nearest, len(table)),
        )
        table = table.head(nearest)
    variants = states.repeat(len(table) + 1, axis=2)  # the first is the patient as observed
    variants[layers[table.index], proteins[table.index], np.arange(len(table)) + 1] = MISSING
    row = list(pathway.entities).index(entity)

    def run(block: slice) -> np.ndarray:
        found = compiled.activities(variants[..., block], tables, row)
        return np.array([found.ipa[0], found.converged])

    cuts = blocks(variants.shape[2], SAMPLES_PER_BLOCK)
    runs = with_progress(in_threads(run, cuts, threads), len(cuts), pathway.name)
    ipa, converged = np.hstack(list(runs))
    table = table.assign(
        ipa=ipa[0],
        ipa_without=ipa[1:],
        effect=ipa[0] - ipa[1:],
        converged=np.logical_and(converged[0], converged[1:]),
    )
    return table.sort_values("effect", key=np.abs, ascending=False, kind="stable")


def _distances(pathway: Pathway, entity: str) -> pd.Series:
    import networkx as nx

    graph = nx.Graph([edge[:2] for edge in pathway.interactions])
    graph.add_node(entity)
    return pd.Series(nx.single_source_shortest_path_length(graph, entity), dtype=float)
