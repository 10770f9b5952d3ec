"""Whatever is done to a valid file, its reader gives a result or an InputError."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pertinfer.data.pathway import Interaction, Pathway, assemble_pathway
from pertinfer.data.schema import stored
from pertinfer.errors import InputError
from pertinfer.results.store import load_model, save_model, stored_kind
from tests.deployment.specimens import SPECIMENS

AWKWARD = [
    *(bytes([byte]) for byte in b"\t\n\r\x00\xff ,;\"'#=>[]{}-.09"),
    *(b"", b"NA", b"nan", b"inf", b"-1", b"1e999", b"9" * 30, b"null", b"[]", b"{}", b'""'),
    *(text.encode() for text in ("\ufeff", "\u2028", "²", "é")),
]
SEPARATORS = (rb"(?<=\n)", rb"(\W)", rb"([\s,;=]+)", rb"(?s)(.)")  # lines, words, cells, bytes


@st.composite
def mutations(draw, content):
    for _ in range(draw(st.integers(1, 3))):
        pieces = [piece for piece in re.split(draw(st.sampled_from(SEPARATORS)), content) if piece]
        if not pieces:
            break
        at = draw(st.sampled_from(range(len(pieces))))
        new = draw(st.sampled_from(AWKWARD) | st.sampled_from(pieces))
        before, old, after = b"".join(pieces[:at]), pieces[at], b"".join(pieces[at + 1 :])
        content = before + draw(st.sampled_from([new + after, new + old + after, after, b""]))
    return content


def fuzz(path, read):
    read()

    @given(mutations(path.read_bytes()))
    def read_mutated(content):
        path.write_bytes(content)
        with suppress(InputError):
            read()

    read_mutated()


@pytest.mark.parametrize("name", SPECIMENS)
def test_mutated_files(name, tmp_path):
    read, content = SPECIMENS[name]
    (tmp_path / name).write_bytes(content)
    fuzz(tmp_path / name, lambda: read(tmp_path / name))


def test_an_infinite_number_of_cells_is_refused(tmp_path):
    read, content = SPECIMENS["guides.csv"]
    (tmp_path / "guides.csv").write_bytes(content.replace(b"TRUE,1", b"TRUE,inf"))
    with pytest.raises(InputError, match="cannot be read as a number"):
        read(tmp_path / "guides.csv")


@stored("fuzzed", "pathway tables")
@dataclass(frozen=True)
class Model:
    pathway: Pathway
    tables: dict[str, np.ndarray]


@pytest.mark.parametrize("name", ["model.json", "arrays.npz"])
def test_mutated_models(name, tmp_path):
    pathway = assemble_pathway("p", [("A", "protein")], [Interaction("A", "B", "-t>")])
    save_model(Model(pathway, {"expression": np.eye(3)}), tmp_path)
    fuzz(tmp_path / name, lambda: (stored_kind(tmp_path), load_model(tmp_path, Model)))
