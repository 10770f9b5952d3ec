from itertools import combinations

import numpy as np

from pertinfer.data.pathway import Interaction, assemble_pathway
from pertinfer.paradigm import pieces
from pertinfer.paradigm.changes import observation_weights
from pertinfer.paradigm.engine import compile_pathway
from pertinfer.paradigm.tables import starting_tables
from tests.paradigm.test_significance import DATA_TYPES, noise


def test_pieces_give_what_the_whole_graph_gives(monkeypatch):
    """Every two of ten proteins form a complex, and three of them a cycle."""
    pairs = list(combinations("ABCDEFGHIJ", 2))
    entities = [(gene, "protein") for gene in "ABCDEFGHIJ"] + [(a + b, "complex") for a, b in pairs]
    edges = [Interaction(gene, a + b, "component>") for a, b in pairs for gene in (a, b)]
    edges += [Interaction("AB", "C", "-t>"), Interaction("C", "A", "-a|")]
    pathway = assemble_pathway("dense", entities, edges)
    evidence, tables = noise([pathway], 11), starting_tables(DATA_TYPES)
    cut = compile_pathway(pathway, evidence)
    monkeypatch.setattr(pieces, "_WIDE", np.inf)
    whole = compile_pathway(pathway, evidence)
    assert len(cut.pieces) > len(whole.pieces) == 1
    states = evidence.states[:, cut.rows]
    expected = whole.activities(states, tables)
    for found, wanted in zip(cut.activities(states, tables), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-10)
    for entity in range(len(entities)):
        alone = cut.activities(states, tables, entity).ipa
        np.testing.assert_allclose(alone, expected.ipa[[entity]], atol=1e-10)
    weights = [observation_weights(one, tables) for one in (cut, whole)]
    np.testing.assert_allclose(*weights, atol=1e-6)
