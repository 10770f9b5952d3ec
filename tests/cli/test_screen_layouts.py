"""Screens as other tools write them. All data are simulated."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy.io import mmwrite
from scipy.sparse import csr_matrix

from pertinfer.errors import InputError
from tests.cli.commands import pertinfer

FOLDERS = Path(__file__).parent / "screens"
TARGETS = ["KEAP1", "KRAS", "TP53"]
GENES = [*TARGETS, *(f"GN{letter}" for letter in "ABCDEFGHIJKLMNOPQ")]
IDS = [f"ENSG{number:011}" for number in range(len(GENES))]
CELLS = [f"{number:08b}".replace("0", "AC").replace("1", "GT") + "-1" for number in range(80)]
# A cell's guide: two against each target, and two controls.
GUIDE = np.arange(80) % 8
OPAQUE = [f"BRDN000{number}731" for number in range(8)]
RIGHT = {"targets": TARGETS, "controls": 20, "several": 0, "unlabelled": 0}


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def intake():
    return json.loads(Path("out/run.json").read_text())["intake"]


def number(detail):
    return sum(note["number"] for note in intake() if note["detail"] == detail)


def outcome():
    return {
        "targets": sorted(pd.read_table("out/gamma.tsv")["gene"]),
        "controls": number("control cells"),
        "several": number("cells with several targets"),
        "unlabelled": number("unlabelled cells"),
    }


def run(data, **options):
    if isinstance(data, AnnData):
        data.write_h5ad("s.h5ad")
        data = "s.h5ad"
    pertinfer("nempi", expression=data, out="out", folds=0, **options)
    return outcome()


def screen(**obs):
    counts = np.random.default_rng(0).poisson(8, (len(CELLS), len(GENES)))
    for target in range(3):
        counts[target == GUIDE // 2, target] //= 8
    return AnnData(counts.astype(np.float32), pd.DataFrame(obs, CELLS), pd.DataFrame(index=GENES))


def named(form="{gene}", control="NT"):
    """Per cell, a name from its target and its guide's number."""
    forms = [(form, gene) for gene in TARGETS] + [(control, "")]
    return [forms[at // 2][0].format(gene=forms[at // 2][1], n=at % 2 + 1) for at in GUIDE]


def guide_counts(names=None):
    random = np.random.default_rng(1)
    counts = (
        random.poisson(0.4, (80, 8)) + random.poisson(60, (80, 8)) * np.eye(8, dtype=int)[GUIDE]
    )
    return pd.DataFrame(counts, CELLS, names or named("{gene}-{n}", "NTC-{n}")[:8])


def calls(guides, **columns):
    pd.DataFrame({"cell": CELLS, "guide": guides, **columns}).to_csv("calls.csv", index=False)
    return "calls.csv"


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("dixit_intergenic_controls", {"controls": 24, "unlabelled": 4}),
        pytest.param("cellranger_target_gene_name", {"controls": 25}, marks=pytest.mark.full),
        ("crispat_long_assignments", {"controls": 25, "several": 2}),
        ("mixscape_perturbation_column", {"controls": 15}),
        ("h5ad_counts_in_layer", {"controls": 15}),
        ("parse_split_pipe", {"controls": 25}),
    ],
)
def test_ordinary_files(folder, expected):
    shutil.copytree(FOLDERS / folder, ".", dirs_exist_ok=True)
    pertinfer(*Path("command.txt").read_text().split()[1:])
    assert outcome() == RIGHT | expected


def test_crispat_header_and_a_folder_of_parse():
    crispat, parse = FOLDERS / "crispat_long_assignments", FOLDERS / "parse_split_pipe"
    assert run(crispat / "mex", guides=crispat / "assignments.csv")["several"] == 2
    assert run(parse / "DGE_filtered", labels=parse / "labels.tsv")["controls"] == 25


@pytest.mark.parametrize(
    ("form", "control"),
    [
        ("p_sg{gene}_{n}", "p_INTERGENIC21615{n}"),
        ("m_{gene}_{n}", "m_MouseNTC_100_A_6700{n}"),
        ("Tcrlibrary_{gene}_{n}", "CTRL0071{n}"),
        ("{gene}_+_3971564{n}.23-P1P2", "non-targeting_0000{n}"),
        ("{gene}_sgRNA{n}", "NonTargetingControlGuideForHuman_000{n}"),
        ("sg{gene}.{n}", "NO_SITE_{n}"),
        ("{gene}g{n}", "ONE_NON-GENE_SITE_{n}"),
        ("sg_{gene}_{n}", "sgAAVS1-{n}"),
        ("{gene}_guide_{n}", "sgLacZ{n}"),
        ("{gene}-{n}", "safe_{n}"),
    ],
)
def test_names_of_the_common_libraries(form, control):
    assert run(screen(), guides=calls(named(form, control))) == RIGHT
    assert run(screen(perturbation=named(form, control))) == RIGHT
    assert number("guides") == 8


@pytest.mark.parametrize("form", ["rows", "columns", "long", "h5ad", "mtx", "obsm", "calls"])
def test_guide_counts(form):
    counts, data, path = guide_counts(), screen(), "g.csv"
    if form == "obsm":
        data.obsm["gRNA_counts"], path = counts, None
    elif form == "h5ad":
        AnnData(counts[::-1]).write_h5ad(path := "g.h5ad")
    elif form == "mtx":
        mmwrite(path := "g.mtx", csr_matrix(counts.T))
        Path("features.tsv").write_text("\n".join(counts.columns))
        Path("barcodes.tsv").write_text("\n".join(CELLS))
    elif form == "long":
        rows = counts.rename_axis(index="cell", columns="gRNA").stack().rename("UMI_counts")
        rows[rows > 0].to_csv(path)
    else:
        {
            "rows": counts,
            "columns": counts.assign(Total=counts.sum(axis=1)).T,
            "calls": (counts > 20) * 1,
        }[form].to_csv(path)
    assert run(data, **({"guides": path} if path else {})) == RIGHT


def test_sceptre_names_genes_and_targets_by_id():
    data = screen()
    data.var["gene_ids"] = IDS
    guide_counts(OPAQUE).T.to_csv("grna_matrix.csv")
    targets = np.repeat([*IDS[:3], "non-targeting"], 2)
    table = pd.DataFrame({"grna_id": OPAQUE, "grna_target": targets, "chr": "chr1"})
    table.to_csv("targets.csv")
    assert run(data, guides="grna_matrix.csv", guide_targets="targets.csv") == RIGHT
    table[1:].to_csv("targets.csv")
    with pytest.raises(InputError, match="no target for 'BRDN0000731'"):
        run(data, guides="grna_matrix.csv", guide_targets="targets.csv")


def test_cell_ranger_calls_with_the_feature_reference():
    guides = [OPAQUE[at] for at in GUIDE]
    guides[0] += "|" + OPAQUE[2]
    table = pd.DataFrame({"cell_barcode": CELLS, "feature_call": guides, "num_umis": "40"})
    table.loc[0, "num_umis"] = "40|31"
    table.to_csv("calls.csv", index=False)
    targets = named(control="Non-Targeting")[:8]
    reference = {"id": OPAQUE, "name": OPAQUE, "target_gene_id": "x", "target_gene_name": targets}
    pd.DataFrame(reference).to_csv("reference.csv", index=False)
    found = run(screen(), guides="calls.csv", guide_targets="reference.csv")
    assert found == RIGHT | {"several": 1}
    assert run(screen(), guides=calls([OPAQUE[at] for at in GUIDE], target=named())) == RIGHT


def test_replogle():
    pair = named("{gene}_+_1{n}.23-P1|{gene}_-_2{n}.23-P1", "non-targeting_1{n}|non-targeting_2{n}")
    data = screen(gem_group=np.arange(80) // 40, gene=named(control="non-targeting"), sgID_AB=pair)
    data.obs["UMI_count"] = data.X.sum(axis=1) + 100
    data.var = pd.DataFrame({"gene_name": GENES}, IDS)
    assert run(data) == RIGHT
    assert number("cells from the column 'gene'") == number("depths from the column 'UMI_count'")
    assert (number("batches from the column 'gem_group'"), number("guides")) == (2, 8)


def test_seurat_with_counts_in_raw(caplog):
    data = screen(gene=named(), guide_ID=named("{gene}g{n}", "NTg{n}"), crispr=named("Perturbed"))
    data.obs["orig.ident"] = np.repeat(["Lane1", "Lane2"], 40)
    data.raw = data.copy()
    data.X = np.log1p(data.X / 3)
    assert run(data) == RIGHT
    assert number("rows of the layer 'raw'") == 80
    assert "layer 'raw' is read" in caplog.text
    assert number("batches from the column 'orig.ident'") == 2
    run(data, scale="log")
    assert number("rows of the layer 'X'") == 80


def test_columns_of_other_names():
    assert run(screen(assigned_guide=named("{gene}_{n}", "NT_{n}"))) == RIGHT
    data = screen(knocked_out=named(), donor=["a", "b"] * 40)
    data.obs_names = [f"cell{number}" for number in range(80)]
    assert run(data) == RIGHT
    assert any("no column was used" in note["detail"] for note in intake())


@pytest.mark.parametrize(
    ("guides", "message"),
    [
        (named("{gene}-{n}", "OR2W5-{n}"), "no control among 'OR2W5.*--controls"),
        (GUIDE // 2, "the targets are numbers"),
        (named("HGLibA_0{n}", "NTC"), "no genes, but only 'HGLibA'"),
        (named("Perturbed"), "no genes, but only 'Perturbed'"),
        ([[*OPAQUE[:6], "NT", "NT"][at] for at in GUIDE], "each guide would be a target"),
        ([cell[:-2] + "ACGT" for cell in CELLS], "each guide would be a target"),
    ],
)
def test_what_cannot_be_a_screen_is_stopped(guides, message):
    with pytest.raises(InputError, match=message):
        run(screen(), guides=calls(guides))
    with pytest.raises(InputError, match=message + ".*label_column"):
        run(screen(perturbation=guides))


def test_controls_can_be_named_or_declared_absent():
    guides = calls(named("{gene}-{n}", "OR2W5-{n}"))
    assert run(screen(), guides=guides, controls="OR2*") == RIGHT
    assert run(screen(), guides=guides, controls="none")["controls"] == 0
    pd.DataFrame({"cell": CELLS, "gene": named()}).to_csv("labels.csv", index=False)
    assert run(screen(), labels="labels.csv") == RIGHT


def test_values_that_are_no_counts_are_stopped():
    data = screen(perturbation=named())
    counts, data.X = data.X, (data.X - 8) / 3
    with pytest.raises(InputError, match="may be z-scores"):
        run(data)
    data.layers["spliced"] = counts
    with pytest.raises(InputError, match="'spliced' may hold them"):
        run(data)
    assert run(data, layer="spliced") == RIGHT
    (guide_counts() / 7).to_csv("g.csv")
    with pytest.raises(InputError, match="no count of a guide's UMIs"):
        run(screen(), guides="g.csv")


def test_depths_for_some_cells_drop_no_others():
    pd.DataFrame({"cell": CELLS[:30], "depth": 5000}).to_csv("depths.csv", index=False)
    assert run(screen(perturbation=named()), samples="depths.csv") == RIGHT
    assert number("depths from the column 'depth'") == 30
    assert number("cells by 20 genes") == 80
