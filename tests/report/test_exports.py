from dataclasses import replace
from operator import itemgetter
from types import SimpleNamespace

import networkx as nx
import pandas as pd
import pytest

from pertinfer import nempi, paradigm
from pertinfer.results.graphml import network_graphml
from pertinfer.steps.report import write_findings
from tests.report import cases

GENE = cases.AWKWARD[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    findings = cases.tumours(gene=GENE)
    fit = SimpleNamespace(**findings.nempi._asdict(), validation=True)
    activities = SimpleNamespace(pathway_by_sample=findings.paradigm["made"].pathway_by_sample)
    findings.annotations.append(nempi.Result.annotations(fit))
    findings.annotations.append(paradigm.Result.annotations(activities, "made"))
    write_findings(findings, {}, folder)
    return folder


def test_results_lie_beside_the_right_samples(folder):
    from anndata import read_h5ad

    clean = read_h5ad(folder / "results.h5ad")["clean"]
    stored = GENE.replace("/", "|")
    assert clean[:, GENE].X.item() == 1
    values = [clean.obsm[name][stored].item() for name in ("gamma", "omega", "out_of_fold")]
    assert values == pytest.approx([0.4, 0.5, 0.8])
    assert clean.obs[f"out_of_fold:{stored}"].item() == 0.8
    assert clean.obs["perturbed_without_lesion"].item() == GENE
    assert clean.obs["inferred"].item() == GENE  # B is likelier, but is not trusted
    assert clean.obsm["made_q_value"]["p0"].item() == 0.06


@pytest.mark.parametrize(("trust", "inferred"), [("weak", ["mutant", "clean"]), ("untested", [])])
def test_only_labels_and_suspects_of_trusted_genes_are_inferred(tmp_path, trust, inferred):
    from anndata import read_h5ad

    findings = cases.tumours()
    findings.nempi.accuracy.loc["A", "trust"] = trust
    fit = findings.nempi._replace(suspects=findings.nempi.suspects[:1], held_fixed=["batch"])
    write_findings(replace(findings, nempi=fit), {}, tmp_path)
    data = read_h5ad(tmp_path / "results.h5ad")
    assert set(data.obs["inferred"].dropna().index) == set(inferred)
    assert data.uns["pertinfer"]["accuracy"]["trust"].to_dict() == {"A": trust, "B": "none"}
    assert list(data.uns["pertinfer"]["held_fixed"]) == ["batch"]


@pytest.mark.full
def test_scanpy_plots_the_results(folder):
    import scanpy

    data = scanpy.read_h5ad(folder / "results.h5ad")
    data.obsm["X_genes"] = data.X
    colours = ["out_of_fold:B", "made:p0", "observed", "inferred", "B"]
    panels = scanpy.pl.embedding(data, "genes", color=colours, show=False)
    assert [len(panel.collections[0].get_offsets()) for panel in panels] == [7] * 5


def test_pathways_have_their_mean_activities(folder):
    graph = nx.read_graphml(folder / "networks/pathways_made.graphml")
    assert nx.number_weakly_connected_components(graph) == 7
    assert graph.nodes["p6::Y"]["mean_ipa"] == -0.25
    edge = graph.edges[f"p6::{GENE}", "p6::Y"]
    assert (edge["interaction"], edge["sign"]) == ("-t|", -1)


def test_the_network_has_probable_edges_and_marks_implied_ones(tmp_path):
    names = ["A", GENE, "C\x01"]
    phi = pd.DataFrame([[1, 1, 1], [0, 1, 1], [0, 0, 1]], names, names)
    edges = pd.DataFrame([[1, 0.9, 0.8], [0.2, 1, 0.7], [0.01, 0, 1]], names, names)
    text = network_graphml(phi, edges.iloc[::-1], simulated=True)
    (tmp_path / "network.graphml").write_text(text, "utf-8")
    graph = nx.read_graphml(tmp_path / "network.graphml")
    assert graph.graph["simulated"] is True
    values = itemgetter("probability", "in_network", "implied")
    assert {(a, b): values(edge) for a, b, edge in graph.edges(data=True)} == {
        ("A", GENE): (0.9, True, False),
        ("A", "C\ufffd"): (0.8, True, True),
        (GENE, "C\ufffd"): (0.7, True, False),
        (GENE, "A"): (0.2, False, False),
    }
