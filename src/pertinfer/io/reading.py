"""What the readers of one data set share."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pertinfer.data.inputs import Inputs
from pertinfer.data.types import Scale
from pertinfer.io.genes.symbols import GeneNamer, read_gene_map, read_symbol_table


class Reading(NamedTuple):
    namer: GeneNamer
    threads: int = 1  # that parse a text matrix
    # Of new samples: the scale that their model was fitted on, which then needs no declaration.
    fitted_scale: Scale | None = None

    @classmethod
    def of(
        cls,
        inputs: Inputs,
        threads: int = 1,
        fitted_scale: Scale | None = None,
        find_gene_map: Callable[[], Path] | None = None,
    ) -> "Reading":
        namer = GeneNamer(
            read_gene_map(inputs.gene_map) if inputs.gene_map else None,
            read_symbol_table(inputs.symbols) if inputs.symbols else None,
            find_gene_map,
        )
        return cls(namer, threads, fitted_scale)
