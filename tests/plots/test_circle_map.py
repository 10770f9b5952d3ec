import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from pertinfer.data.inputs import Inputs
from pertinfer.data.pathway import Interaction, assemble_pathway
from pertinfer.errors import InputError
from pertinfer.io.data_sets import read_data_set
from pertinfer.papers.paradigm.circle_map import MOST_DISCS, part_around, phenotype_of
from pertinfer.plots.circle_map import circle_table, disc_image, draw_circle_map
from pertinfer.plots.disc_layout import fan_places, network_places
from pertinfer.plots.style import save_figure
from pertinfer.results.tables import read_table


def test_sectors_run_clockwise_from_twelve_and_rings_outwards():
    quarters = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]])
    image = disc_image(np.array([np.ones((4, 3)), quarters]), slots=2, radius=1)
    half = len(image) // 2
    corners = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]])
    for share, expected in ((0.6, quarters), (0.35, 1)):
        rows, columns = (half + corners * share * half).astype(int).T
        assert (image[rows, columns, :3] == 255 * expected).all()
    assert image[half, half, 3] == image[0, 0, 3] == 0


def test_sectors_thinner_than_a_pixel_are_averaged():
    alternating = np.tile([[0.0] * 3, [1.0] * 3], (2000, 1))
    image = disc_image(alternating[None], slots=1, radius=1)
    assert np.ptp(image[image[..., 3] > 0, 0]) < 30


@pytest.mark.parametrize(("nodes", "edges"), [(1, 0), (2, 0), (2, 2), (12, 5), (30, 120)])
def test_no_discs_overlap_in_a_network(nodes, edges):
    graph = nx.gnm_random_graph(nodes, edges, seed=nodes, directed=True)
    places = network_places(graph, np.ones(nodes))
    assert np.isfinite(places).all()
    assert (pdist(places) > 3).all()


def test_regulators_fan_out_above_the_focus_and_targets_below():
    graph = nx.DiGraph([("both", "F"), ("F", "both"), ("both", "down"), ("up", "both")])
    for number in range(12):
        nx.add_path(graph, [f"up{number}", f"upper{number}", "F", f"down{number}"])
    places = fan_places(graph, "F", np.ones(len(graph)))
    assert (pdist(places) > 3).all()
    height = dict(zip(graph, places[:, 1], strict=True))
    for node in graph.nodes - {"F", "both"}:
        assert (height[node] > height["F"]) == node.startswith("up")


def test_the_saved_table_draws_the_same_map(tmp_path):
    category = pd.Series(["x", "y", None], list("abc"), "category", name="$status")
    rings = {"IPA": pd.DataFrame([[1, -1, np.nan], [0, 0, 0]], ["=A", "1"], list("abc"))}
    table = circle_table(category, rings, [Interaction("=A", "1", "-a|")])
    save_figure(draw_circle_map, table, tmp_path / "first", "title", "data")
    saved = read_table(tmp_path / "first.tsv", table.index.names)
    save_figure(draw_circle_map, saved, tmp_path / "second", "title", "data")
    assert (tmp_path / "first.png").read_bytes() == (tmp_path / "second.png").read_bytes()


def test_a_large_pathway_is_cut_to_a_connected_part_around_the_centre():
    edges = [Interaction(f"g{n}", f"g{n + 1}", "-a>") for n in range(100)]
    chain = assemble_pathway("chain", [], edges)
    shown = sorted(
        int(name[1:]) for name in part_around(chain, "g50", pd.Series(1, chain.proteins))
    )
    assert shown == list(range(shown[0], shown[0] + MOST_DISCS))
    assert shown[0] in (35, 36)


def test_a_phenotype_must_be_a_column_of_few_levels(tumours):
    cohort = read_data_set(Inputs(tumours.expression))
    cohort.samples["age"] = range(len(cohort.samples))
    for column, message in (("age", "220 levels"), ("ER", "no values")):
        with pytest.raises(InputError, match=message):
            phenotype_of(cohort, column)
