"""Needs uv, git and the package index."""

import os
import shutil

import pytest

from tests.deployment.runs import CHECKOUT, assert_same_results
from tests.processes import call

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")]


@pytest.fixture
def user(tmp_path):
    """The variables of a user whose home is empty, and who knows nothing of the checkout."""
    (tmp_path / "home").mkdir()
    # These choose the kernels of BLAS, and so how sums round.
    blas = {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}
    return {**blas, "PATH": os.defpath, "HOME": str(tmp_path / "home")}


def install(requirement, environment, *options):
    """Take the locked versions, so that results can be compared byte for byte."""
    locked = environment.with_name("locked.txt")
    call(
        "uv",
        "export",
        "--frozen",
        "--no-emit-project",
        "--no-hashes",
        "-o",
        locked,
        folder=CHECKOUT,
    )
    call("uv", "venv", environment, folder=CHECKOUT)
    options += ("--python", environment, "--constraint", locked)
    call("uv", "pip", "install", *options, requirement, folder=environment)
    return environment / "bin/pertinfer"


def test_a_read_only_installation_of_the_wheel(tmp_path, user, request):
    call("uv", "build", "--out-dir", tmp_path / "dist", folder=CHECKOUT)
    environment = tmp_path / "environment"
    pertinfer = install(next(tmp_path.glob("dist/*.whl")), environment, "--compile-bytecode")
    folder = tmp_path / "empty"
    folder.mkdir()
    read_only = 'mount --bind -o ro "$0" "$0" && "$@"'
    mounted = ("unshare", "--map-root-user", "--mount", "sh", "-c", read_only, environment)
    call(*mounted, pertinfer, "run", "--cores", 2, folder=folder, env=user)
    assert not any(environment.rglob("*.nbi"))
    assert any(tmp_path.glob("home/.cache/numba/**/*.nbi"))
    reference = request.getfixturevalue("reference")
    assert_same_results(folder / "results", reference)


def test_from_git_into_a_path_with_spaces_and_among_the_users_own_files(tmp_path, user):
    pertinfer = install(f"git+{CHECKOUT.as_uri()}", tmp_path / "my environment")
    folder = tmp_path / "my analysis"
    for name in ("config/config.yaml", "profiles/default/config.yaml", "Snakefile"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("of: [another workflow\n")
    (folder / "config.yaml").write_text(
        "{analyse: [small], datasets: {small: {simulate: tumours}}}"
    )
    assert "Using config.yaml" in call(pertinfer, "run", "--cores", 2, folder=folder, env=user)
    assert (folder / "results/small/report.html").stat().st_size


def test_an_editable_installation_holds_no_copy_of_the_workflow(tmp_path):
    call("uv", "pip", "install", "--no-deps", "--target", tmp_path, "--editable", CHECKOUT)
    assert any(tmp_path.glob("*.pth"))
    assert not (tmp_path / "pertinfer").exists()
