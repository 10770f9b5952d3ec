"""The report and the figures, from the results of commands and of Python."""

import pytest
from lxml import html

from pertinfer import nempi, paradigm, plots, report
from pertinfer.errors import InputError
from pertinfer.studies.simulate import simulate
from tests.cli.commands import pertinfer, shift
from tests.paths import SIMULATED_PATHWAYS
from tests.report.reading import content_of

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def folder(tumour_files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    files = {name: tumour_files[name] for name in ("expression", "copy_number", "labels")}
    genes = {"mutations": tumour_files["mutations"], "genes": "simRTK,simKIN,simGUARD,simBRAKE"}
    pertinfer("nempi", **files, **genes, out=folder / "nempi")
    pertinfer("paradigm", pathways=SIMULATED_PATHWAYS, **files, nulls=200, out=folder / "paradigm")
    shift(tumour_files, folder / "shift", genes="simGUARD,absent")
    return folder


def parsed(path):
    page = html.fromstring(path.read_text("utf-8"))
    return page, set(page.xpath("//section/@id"))


def test_the_commands_results_make_one_page(folder, tmp_path):
    pertinfer("report", *sorted(folder.iterdir()), out=tmp_path / "report.html")
    page, sections = parsed(tmp_path / "report.html")
    assert {"summary", "trust", "network", "pathways", "shift", "samples"} <= sections
    assert (len(page.xpath("//img")), len(page.xpath("//@data-map"))) == (2, 2)
    assert "SHIFT alone points to a loss of function in simGUARD" in page.text_content()
    assert "the estimator effects" in " ".join(page.text_content().split())
    assert str(folder.parent) not in page.text_content()
    report.write_report(folder, tmp_path / "of_the_folder.html")
    assert (tmp_path / "of_the_folder.html").read_bytes() == (tmp_path / "report.html").read_bytes()


@pytest.mark.parametrize(
    ("name", "section"), [("nempi", "trust"), ("paradigm", "pathways"), ("shift", "shift")]
)
def test_one_result_alone_makes_a_page(folder, tmp_path, name, section):
    pertinfer("report", folder / name, out=tmp_path / "report.html")
    assert parsed(tmp_path / "report.html")[1] & {"trust", "pathways", "shift"} == {section}


def test_a_fit_of_log_odds_without_cross_validation_says_so(tmp_path):
    data = simulate(3)
    report.write_report(nempi.fit(data.log_odds, data.labels, method="paper"), tmp_path / "r.html")
    assert "not cross-validated" in parsed(tmp_path / "r.html")[0].text_content()


def test_only_an_unchanged_report_is_replaced(folder, tmp_path):
    out = tmp_path / "report.html"
    for _ in range(2):
        pertinfer("report", folder / "paradigm", out=out)
    out.write_bytes(edited := b"<!-- my note -->" + out.read_bytes())
    with pytest.raises(InputError, match="changed since"):
        pertinfer("report", folder / "paradigm", out=out)
    assert out.read_bytes() == edited


def test_clinical_groups_come_from_a_table(folder, tumours, tmp_path):
    names = tumours.expression.columns
    rows = "".join(f"{name}\t{'AB'[at % 2]}\t{at % 3}\n" for at, name in enumerate(names))
    (tmp_path / "clinical.tsv").write_text(f"sample\tsubtype\tward\n{rows}")
    for options, shown in (({}, "subtype"), ({"groups": "ward"}, "ward")):
        out = tmp_path / "report.html"
        pertinfer(
            "report", folder / "paradigm", clinical=tmp_path / "clinical.tsv", out=out, **options
        )
        assert [track["name"] for track in content_of(parsed(out)[0])["tracks"]] == [shown]


def test_what_makes_no_report_is_refused(folder, tumours, tmp_path):
    out = tmp_path / "report.html"
    others = paradigm.fit(SIMULATED_PATHWAYS, tumours.expression.add_prefix("x"), nulls=0)
    for results, message in (
        ([tmp_path], "has no run.json"),
        ([], "needs results"),
        ([folder / "nempi"] * 2, "one result of nempi"),
        ([folder / "nempi", others], "share no sample"),
    ):
        with pytest.raises(InputError, match=message):
            report.write_report(results, out)
    assert not out.exists()


def test_every_figure_is_drawn_from_a_loaded_result(folder, tmp_path):
    fit, shifts = nempi.load(folder / "nempi"), paradigm.load(folder / "shift")
    calls = {
        "gamma": (plots.plot_gamma, fit),
        "network": (plots.plot_network, fit),
        "convergence": (plots.plot_convergence, fit),
        "ipa": (plots.plot_ipa, paradigm.load(folder / "paradigm")),
        "ranking": (plots.plot_shift, shifts),
        **{
            kind: (plots.plot_shift, shifts, "simGUARD", kind)
            for kind in ("tracks", "separation", "circlemap")
        },
    }
    for name, (plot, *arguments) in calls.items():
        figure = plot(*arguments, save=tmp_path / f"{name}.png")
        assert "expression.tsv" in figure.get_suptitle()
        assert {path.suffix for path in tmp_path.glob(f"{name}.*")} == {".png", ".pdf", ".tsv"}
    assert plots.plot_network(fit)._repr_png_().startswith(b"\x89PNG")
    for gene, message in (("absent", "cannot be scored"), ("simKIN", "has no gene")):
        with pytest.raises(InputError, match=message):
            plots.plot_shift(shifts, gene)


def test_a_prediction_among_the_folders_is_passed_over(folder, tumour_files, tmp_path):
    pertinfer("predict", folder / "nempi", tumour_files["expression"], out=tmp_path / "all/new")
    nempi.load(folder / "nempi").save(tmp_path / "all/nempi")
    report.write_report(tmp_path / "all", tmp_path / "report.html")
    assert "network" in parsed(tmp_path / "report.html")[1]


def test_a_table_is_not_a_result(tumours, tmp_path):
    with pytest.raises(InputError, match="a DataFrame has no report"):
        report.write_report([tumours.truth], tmp_path / "report.html")
