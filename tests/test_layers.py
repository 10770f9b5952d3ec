"""Imports run one way, those inside functions and those for types too."""

import ast
from functools import cache

import networkx as nx

from pertinfer.bundled import workflow_folder

ROOT = workflow_folder()
# A package imports only from those before it.
LAYERS = [
    *("data", "stats", "io", "results", "sources", "preprocess"),
    *("activity", "screen", "nempi", "paradigm", "drivers", "baselines", "studies"),
    *("plots", "report", "steps", "papers", "workflow", "cli"),
]
MODULES = {
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "src/pertinfer").rglob("*.py")
}


@cache
def imports(path):
    found = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path}: the rules' hashes do not follow relative imports"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in MODULES else node.module for name in names}
    return found


def package(module):
    return [*module.split("."), ""][1]


def layer(module):
    """Modules outside the packages, such as `errors` and `settings`, stand with `data`."""
    name = {"__main__": "cli"}.get(package(module), package(module))
    return LAYERS.index(name) if name in LAYERS else 0


def edges():
    return [(name, used) for name in MODULES for used in imports(MODULES[name]) & MODULES.keys()]


def test_every_package_has_its_place():
    assert {path.parent.name for path in ROOT.glob("src/pertinfer/*/__init__.py")} <= set(LAYERS)


def test_a_package_imports_only_from_those_before_it():
    assert [(name, used) for name, used in edges() if layer(used) > layer(name)] == []


def test_no_files_form_a_circle():
    assert next(nx.simple_cycles(nx.DiGraph(edges())), None) is None


def test_only_the_papers_scripts_and_the_benchmarks_import_the_papers():
    files = [path for name, path in MODULES.items() if package(name) != "papers"]
    files += ROOT.glob("scripts/*.py")
    using = [path for path in files if "papers" in map(package, imports(path) & MODULES.keys())]
    rules = [ROOT / "Snakefile", *ROOT.glob("rules/*.smk")]
    assert using + [path for path in rules if "pertinfer.papers" in path.read_text("utf-8")] == []


def test_the_package_never_imports_snakemake():
    libraries = {used.partition(".")[0] for path in MODULES.values() for used in imports(path)}
    assert "snakemake" not in libraries
