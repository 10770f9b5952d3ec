import pandas as pd

from pertinfer.plots.heat_maps import draw_gamma, gamma_table
from pertinfer.plots.style import save_figure
from pertinfer.results.tables import read_table


def test_names_stay_text_and_the_table_stands_beside_the_figure(tmp_path):
    gamma = pd.DataFrame([[0.25, 1.0], [0.0, 0.0]], [r"$\frac$", "=A"], ["NA", "s"])
    table = gamma_table(gamma, pd.DataFrame({"sample": ["s"], "gene": ["=A"]}))
    save_figure(draw_gamma, table, tmp_path / "a.b", "title", r"$\data$")
    assert {path.name for path in tmp_path.iterdir()} == {"a.b.tsv", "a.b.pdf", "a.b.png"}
    saved = read_table(tmp_path / "a.b.tsv", ["gene", "sample"])
    assert saved.loc[(r"$\frac$", "NA"), "probability"] == 0.25
    assert list(saved.index[saved["labelled"]]) == [("=A", "s")]
