"""pyproject.toml declares what the code imports, no more, and the workflow agrees with it."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.deployment.runs import CHECKOUT

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
FLOORS = dict(re.match(r"([\w-]+)>=([\d.]+)", entry).groups() for entry in PROJECT["dependencies"])
LOADED_BY_PANDAS = {"openpyxl"}
OF_EXTRAS = {"sklearnex"}


def imported_modules():
    for path in (*CHECKOUT.glob("src/**/*.py"), *CHECKOUT.glob("scripts/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_the_dependencies_are_what_is_imported():
    modules = {name.partition(".")[0] for name in imported_modules()} - sys.stdlib_module_names
    modules -= OF_EXTRAS
    providers = packages_distributions()
    imported = {providers[name][0].lower().replace("_", "-") for name in modules - {"pertinfer"}}
    assert imported | LOADED_BY_PANDAS | {"snakemake"} == set(FLOORS)


def test_the_snakefile_asks_for_the_same_snakemake():
    assert f'min_version("{FLOORS["snakemake"]}")' in (CHECKOUT / "Snakefile").read_text()
