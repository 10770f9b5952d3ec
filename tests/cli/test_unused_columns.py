"""No cell of an unused column reaches a result, a log or the report."""

import json
import logging

import numpy as np
import pandas as pd
import pytest
from lxml import html

from pertinfer.studies.simulate_screen import ScreenDesign, simulate_screen
from pertinfer.studies.simulate_tumours import DRIVERS, TumourDesign, tumour_priors
from tests.cli.commands import PATHWAY_FILES, pertinfer, shift
from tests.report.reading import content_of
from tests.workflow.running import run_workflow

MARKS = ("Zyxwv", "7391739")  # of text and of numbers
GENE = next(iter(DRIVERS))


def marked(table):
    """With private columns: of names, of groups, of numbers, and of numbers with a few words."""
    rows = np.arange(len(table))
    numbers = pd.Series(MARKS[1] + pd.Index(rows).astype(str), table.index)
    return table.assign(
        Description=[f"{MARKS[0]} {row}" for row in rows],
        ward=[f"{MARKS[0]}{row % 3}" for row in rows],
        hospital_number=numbers.mask(rows % 9 == 0, f"{MARKS[0]} 1950-01-02"),
        insurance_number=numbers.astype(int),
    )


def save(table, path):
    table.to_csv(path, sep="\t", index=False)
    return path


def leaks(folder, printed):
    """The files in which a mark stands. The workflow's `cohort.h5ad` is a copy of the input."""
    texts = {"the terminal": printed}
    for path in folder.rglob("*"):
        if path.suffix == ".html":
            texts[path] = path.read_text() + json.dumps(content_of(html.parse(path)))
        elif path.suffix in (".tsv", ".json", ".log", ".graphml"):
            texts[path] = path.read_text()
    assert len(texts) > 10
    # Many digits in a row also turn up in a fraction.
    pattern = rf"(?i){MARKS[0]}|(?<![\d.a-f]){MARKS[1]}"
    return [name for name, found in pd.Series(texts).str.contains(pattern).items() if found]


@pytest.fixture(scope="module")
def files(tumours, simulated_pathways, tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    tables = {name: marked(getattr(tumours, name)) for name in ("mutations", "labels", "clinical")}
    tables["samples"] = marked(pd.DataFrame({"sample": tumours.expression.columns}))
    genes = tumours.expression.index
    tables["gene_map"] = marked(
        pd.DataFrame({"id": [f"ENSG{at:011}" for at in range(len(genes))], "gene": genes})
    )
    priors = tumour_priors(simulated_pathways, DRIVERS, TumourDesign(), seed=0)
    tables |= {"regulons": marked(priors[0]), "footprints": marked(priors[1])}
    for name in ("expression", "copy_number"):
        matrix = getattr(tumours, name).rename_axis("gene").reset_index()
        tables[name] = marked(matrix).iloc[:, :-2]  # a column of numbers would be a sample
    return {name: save(table, folder / f"{name}.tsv") for name, table in tables.items()}


def test_of_tumours(files, tmp_path, caplog, capsys):
    caplog.set_level(logging.DEBUG, "pertinfer")
    data = {name: path for name, path in files.items() if name not in ("regulons", "footprints")}
    pertinfer("activity", **files, genes=GENE, out=tmp_path / "activity")
    pertinfer("nempi", **data, genes=",".join(DRIVERS), out=tmp_path / "nempi")
    pertinfer("paradigm", **data, pathways=PATHWAY_FILES[0], nulls=0, out=tmp_path / "paradigm")
    more = {name: files[name] for name in ("clinical", "samples", "regulons")}
    shift(files, tmp_path / "shift", genes=GENE, **more)
    pertinfer("report", *tmp_path.iterdir(), clinical=files["clinical"], out=tmp_path / "r.html")
    new = {"samples": files["samples"], "out": tmp_path / "new"}
    pertinfer("predict", tmp_path / "nempi", files["expression"], **new)
    assert not leaks(tmp_path, caplog.text + "".join(capsys.readouterr()))


def test_of_a_screen(tmp_path, caplog, capsys):
    caplog.set_level(logging.DEBUG, "pertinfer")
    data = simulate_screen(ScreenDesign(cells=600, guides=2), seed=0)
    cells = data.obs.rename_axis("cell").reset_index().dropna(subset="guide")
    targets = cells[["guide", "perturbation"]].drop_duplicates("guide")
    tables = {
        "guides": cells[["cell", "guide"]],
        "guide_targets": targets.set_axis(["guide", "target"], axis=1),
        "samples": pd.DataFrame({"cell": data.obs_names}),
    }
    given = {name: save(marked(table), tmp_path / f"{name}.tsv") for name, table in tables.items()}
    data.obs, data.var = marked(data.obs[["batch"]]), marked(data.var[[]])
    data.write_h5ad(path := tmp_path / "screen.h5ad")
    out = tmp_path / "out"
    for command in ("screen", "nempi"):
        pertinfer(command, expression=path, **given, out=out / command)
    pertinfer("report", *out.iterdir(), out=out / "report.html")
    assert not leaks(out, caplog.text + "".join(capsys.readouterr()))


@pytest.mark.full
def test_of_the_workflow(files, tmp_path):
    data_set = {name: str(path) for name, path in files.items()} | {"genes": list(DRIVERS)}
    printed = run_workflow(tmp_path, config={"analyse": ["mine"], "datasets": {"mine": data_set}})
    assert not leaks(tmp_path, printed)


def test_a_used_column_does_show(files, tmp_path):
    given = {name: files[name] for name in ("expression", "regulons", "clinical")}
    pertinfer("activity", **given, associate="ward", out=tmp_path / "out")
    assert tmp_path / "out/associations.tsv" in leaks(tmp_path, "")
