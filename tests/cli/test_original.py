import json
import shutil

import numpy as np
import pandas as pd
import pytest

from pertinfer.errors import InputError
from pertinfer.io.pathways.original_params import read_original_params
from pertinfer.io.pathways.params import read_params
from pertinfer.results.tables import read_table
from tests.cli.commands import pertinfer

CONFIG = """# Simulated data.
pathway [max_in_degree=5]
inference [method=JTREE,updates=HUGIN]
evidence [suffix=cn.tab,node=genome,disc=0.3;0.7,epsilon=0.01,epsilon0=0.2]
evidence [suffix=mRNA.tab,node=mRNA,disc=0.3;0.7,epsilon=0.01,epsilon0=0.2]
"""
EM = "em_step [mRNA.tab=-obs>]\nem [max_iters=4,log_z_tol=1e-10]\n"


def command(config, pathway, out):
    pertinfer("original", config=config, pathway=pathway, out=out)
    return out


@pytest.fixture
def run(tmp_path):
    """Run a config on seven genes that activate a process."""
    (tmp_path / "p.tab").write_text("abstract\tP\n" + "".join(f"{g}\tP\t-ap>\n" for g in "ABCDEFG"))
    (tmp_path / "cn.tab").write_text("id\tA\tB\nlow\t0.1\tNA\nhigh\t0.9\t0.9\nnone\tNA\tNA\n")
    (tmp_path / "mRNA.tab").write_text("id\tB\tA\tX\nhigh\t0.8\t1\t0\nlow\t0\t0.2\t1\n")

    def run(config=CONFIG, name="out"):
        (tmp_path / "config.txt").write_text(config)
        return command(tmp_path / "config.txt", tmp_path / "p.tab", tmp_path / name)

    return run


def ipa(folder):
    return read_table(folder / "ipa.tsv", ["entity"]).astype(float)


def split_numbers(path):
    """A file of the original's as its numbers, by the text before them."""
    numbers, table = {}, ""
    for line in path.read_text().splitlines():
        if line.startswith("> child"):
            table = line
        else:
            text, _, number = line.rpartition("=" if line.startswith(">") else "\t")
            numbers[table, text] = float(number)
    return numbers


@pytest.mark.parametrize("name", ["real", "perm1", "perm2", "perm3"])
def test_real_runs_of_the_original_are_reproduced(shared_data, tmp_path, caplog, name):
    root = shared_data / "pathways/oracle/mpac_tiny"
    config, output, params = (next(root.glob(f"{name}/*_{e}.txt")) for e in ("cfg", "ipl", "cpt"))
    command(config, root / "tiny_pth.txt", tmp_path)
    for ours, theirs in (("output.txt", output), ("params.txt", params)):
        assert split_numbers(tmp_path / ours) == pytest.approx(split_numbers(theirs), abs=1e-5)
    assert "CANNOT BE TRUSTED" in caplog.text
    assert json.loads((tmp_path / "run.json").read_text())["reversed_tables"]
    assert set(read_params(params)["data_type"]) == {"copy_number", "expression"}


def test_samples_and_genes_are_matched_by_name_and_helpers_are_left_out(run, caplog):
    result = ipa(run())
    assert sorted(result.index) == [*"ABCDEFG", "P"]
    assert (result.loc[["A", "B", "P"], "low"] < 0).all()
    assert (result.loc[["A", "B", "P"], "high"] > 0).all()
    assert (result["none"] == 0).all()
    assert "updates=HUGIN" in caplog.text
    assert "TRUSTED" not in caplog.text


def test_max_in_degree_changes_only_hubs(run):
    split, wide = ipa(run()), ipa(run(CONFIG.replace("degree=5", "degree=7")))
    pd.testing.assert_frame_equal(wide, ipa(run(CONFIG.replace("max_in_degree=5", ""))))
    pd.testing.assert_frame_equal(split.drop("P"), wide.drop("P"))
    assert abs(split.loc["P", "high"] - wide.loc["P", "high"]) > 0.01


def test_evidence_may_observe_the_activity_itself(run, tmp_path):
    (tmp_path / "cn.tab").write_text("id\tA\ns\t0.9\n")
    result = ipa(run("evidence [suffix=cn.tab,node=active,disc=0.3;0.7,epsilon=0.1,epsilon0=0.2]"))
    assert result.loc["A", "s"] == pytest.approx(np.log10(0.9 / 0.05))


@pytest.mark.parametrize("file", ["params.txt", "params_shared.txt"])
def test_only_named_tables_are_learned_and_saved_ones_give_the_same_result(run, file):
    learned = run(CONFIG + EM, "learned")
    copy_number, expression = read_original_params(learned / file)
    assert copy_number.values[0] == 0.99
    assert expression.values[0] < 0.9
    again = run(CONFIG.replace("=5]", f"=5,param_file=learned/{file}]"))
    pd.testing.assert_frame_equal(ipa(again), ipa(learned), atol=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("method=JTREE", "method=GIBBS", "line 3: method=GIBBS"),
        ("updates=HUGIN", "damping=0.5", "damping=0.5"),
        ("node=genome", "node=codeMut", "node=codeMut"),
        ("disc=0.3;0.7", "disc=0.5", "disc=0.5"),
        ("epsilon=0.01", "epsilon=x", "epsilon=x"),
        (",epsilon0=0.2", "", "epsilon0 is missing"),
        ("degree=5", "degree=1", "max_in_degree=1"),
        ("# Simulated data.", "output [otherSubtypes=mRNA]", "otherSubtypes"),
        ("# Simulated data.", "em_step [genome=]", "genome= is not"),
        ("# Simulated data.", "em [max_iters=3,log_z_tol=1]", "em_step"),
        ("# Simulated data.", "pathway [max_in_degree=3]", "repeating pathway"),
        ("suffix=cn.tab", "suffix=absent.tab", "absent.tab"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(run, old, new, named):
    with pytest.raises(InputError, match=named):
        run(CONFIG.replace(old, new))


def test_genes_in_rows_are_refused(run, tmp_path):
    (tmp_path / "cn.tab").write_text("gene\tlow\thigh\nA\t0.1\t0.9\n")
    with pytest.raises(InputError, match="samples in rows"):
        run()


def test_the_standard_dogma_and_map_are_the_default(run, shared_data, tmp_path):
    shutil.copytree(shared_data / "pathways/config_examples/standard", tmp_path / "s")
    config = CONFIG.replace("=5]", "=5,dogma=s/standard.dogma,interaction_map=s/standard.imap]")
    pd.testing.assert_frame_equal(ipa(run(config)), ipa(run()))
    for text, named in [("-ap>\tactive\tactive\tnegative", "negative"), ("", "lacks.*-ap>")]:
        (tmp_path / "other.imap").write_text(text)
        with pytest.raises(InputError, match=named):
            run(config.replace("s/standard.imap", "other.imap"))


def test_the_regulation_example_is_refused_with_a_remedy_that_works(run, shared_data, tmp_path):
    example = shared_data / "pathways/config_examples/regulation_lung"
    with pytest.raises(InputError, match="regulation dogma"):
        command(example / "config.txt", tmp_path / "p.tab", tmp_path / "out")
    config = (example / "config.txt").read_text()
    config = config.replace(",interaction_map=reg.imap,dogma=reg.dogma", "")
    header, *tables = (example / "params.txt").read_text().split("> shared")
    (tmp_path / "params.txt").write_text("> shared".join([header, *tables]))
    with pytest.raises(InputError, match="active=actreg,protein"):
        run(config)
    kept = [table for table in tables if "tcgaLU" in table]
    (tmp_path / "params.txt").write_text("> shared".join([header, *kept]))
    shutil.copy(tmp_path / "cn.tab", tmp_path / "tcgaLU_genome.tab")
    shutil.copy(tmp_path / "mRNA.tab", tmp_path / "tcgaLU_mRNA.tab")
    assert ipa(run(config)).loc["P", "high"] > 0


def test_the_ordinary_command_takes_the_observation_tables_of_a_later_file(shared_data, caplog):
    params = read_params(shared_data / "pathways/config_examples/regulation_lung/params.txt")
    probability = params.set_index(["data_type", "hidden", "observed"])["probability"]
    assert len(params) == 18
    assert "mRNA=genome,txreg" in caplog.text
    assert probability["expression", 0, -1] == 0.0182181
    assert probability["copy_number", -1, 1] == 0.0693093
