"""Hashes of code, so that an edit reruns the rules and recompiles the kernels that rest on it."""

import ast
import hashlib
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

_SOURCE = Path(__file__).resolve().parents[1]
_IMPORT = re.compile(r"^\s*from (pertinfer[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def code_hash(script: Path, source: Path = _SOURCE) -> str:
    """For a rule: hash a file and every module of pertinfer that it imports, directly or not.

    Comments, docstrings and layout do not count, nor does `sources/`, which only fetches files.
    A file that is not Python counts as it is written.
    """
    return _hash(script, source, _code, lambda module: not _is_in(module, "pertinfer.sources"))


@cache
def kernel_hash(module: Path, subpackage: str, source: Path = _SOURCE) -> str:
    """Hash a module and what it imports from `subpackage`, as written: commands parse nothing."""
    return _hash(module, source, _text, lambda name: _is_in(name, subpackage))


def _is_in(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def _hash(
    start: Path, source: Path, read: Callable[[Path], str], counts: Callable[[str], bool]
) -> str:
    reached, pending = {start}, [start]
    while pending:
        modules = filter(counts, _imported(read(pending.pop())))
        new = {file for module in modules for file in _files(module, source)} - reached
        reached |= new
        pending += new
    return _digest("".join(sorted(map(read, reached))))[:12]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@cache
def _code(path: Path) -> str:
    """A file without its prose. Every job loads the Snakefile, so this is kept on disk."""
    text = _text(path)
    if path.suffix != ".py":
        return text
    # A syntax tree is printed a little differently by each version of Python.
    key = _digest(f"{sys.version_info[:2]}{_text(Path(__file__))}{text}")
    kept = cache_folder() / "code" / key
    with suppress(OSError, UnicodeDecodeError):
        return kept.read_text(encoding="utf-8")
    code = ast.unparse(_WithoutDocstrings().visit(ast.parse(text, path)))
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        # Renamed once whole, since other jobs may be reading.
        with NamedTemporaryFile("w", encoding="utf-8", dir=kept.parent, delete=False) as partial:
            partial.write(code)
        Path(partial.name).replace(kept)
    return code


def cache_folder() -> Path:
    """For what can be made again at any time."""
    # Unlike Path.home(), this does not fail for a user without a home, as in a container.
    default = os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(os.environ.get("XDG_CACHE_HOME") or default, "pertinfer")


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        is_text = isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)
        return None if is_text else node


@cache
def _imported(code: str) -> frozenset[str]:
    """The package uses `from pertinfer... import` alone; a name imported may be a module too."""
    found = _IMPORT.findall(code)
    inner = (f"{module}.{name}" for module, names in found for name in re.findall(r"\w+", names))
    return frozenset([*(module for module, _ in found), *inner])


@cache
def _files(module: str, source: Path) -> list[Path]:
    """The file of a module or package; none for any other name."""
    stem = f"{source}/{module.replace('.', '/')}"
    return [
        Path(file) for file in (f"{stem}.py", f"{stem}/__init__.py") if os.access(file, os.F_OK)
    ]
