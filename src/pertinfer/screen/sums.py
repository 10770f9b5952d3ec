"""The sufficient statistics of the negative binomial score test, per group of cells and gene.

A count y has the expectation m and the dispersion φ, and so the weight w = 1 / (1 + φm). A group's
fold change is Σ wy / Σ wm, and its score is Σ w(y − m). The sums of the scores' second to fourth
powers give the cumulants of the permutation distribution (see `effects`). All are additive, so one
pass over the cells serves every union or complement of groups.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from pertinfer.kernels import reordering_kernel
from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.expectation import Cells, Counts, Expectation, Matrix
from pertinfer.threads import in_threads


class Sums(NamedTuple):
    """Groups by genes. A cell has the count y, the mean m, the weight w and the score w(y − m)."""

    found: Floats  # the sum of wy
    expected: Floats  # of wm
    counting: Floats  # of w²m, the Poisson part of the variance
    # Of the powers of the scores.
    squares: Floats
    cubes: Floats
    fourths: Floats
    cells: Floats  # their number, in one column

    def take(self, rows: NDArray | slice | int) -> "Sums":
        return Sums(*(part[rows] for part in self))

    def at(self, columns: NDArray[np.intp]) -> "Sums":
        """Select, from the sums of one group, the genes that each of many is tested on."""
        return Sums._make([*(part[columns] for part in self[:-1]), self.cells])

    def total(self) -> "Sums":
        return Sums(*(part.sum(axis=0, dtype=float) for part in self))

    def joined(self, members: csr_matrix) -> "Sums":
        """The sums of unions of groups; `members` is unions by groups."""
        return Sums(*(members @ part for part in self))

    def less(self, other: "Sums") -> "Sums":
        left = Sums(*(mine - theirs for mine, theirs in zip(self, other, strict=True)))
        return Sums(*(np.maximum(part, 0) for part in left))._replace(cubes=left.cubes)


def sum_groups(
    counts: Counts,
    model: Expectation,
    members: csr_matrix,
    threads: int,
    columns: NDArray[np.intp] | None = None,
) -> Sums:
    """members: groups by cells. columns: for each group its own genes, if it does not have all."""
    by_cell = members.T.tocsr()
    shape = len(Sums._fields) - 1, len(counts.genes) if columns is None else columns.shape[1]

    def add(cells: Cells) -> tuple[NDArray, Matrix]:
        own = by_cell[cells]
        groups, places = np.unique(own.indices, return_inverse=True)
        values, means = counts.dense(cells), model.means(counts, cells)
        sums, starts = np.zeros((len(groups), *shape), np.float32), own.indptr.astype(np.intp)
        genes = np.zeros((0, 0), np.intp) if columns is None else columns.take(groups, axis=0)
        _add_cells(values, means, model.weights(means), starts, places, genes, sums)
        return groups, sums

    sums = np.zeros((members.shape[0], *shape), np.float32)
    # Cells of one group lie together, so that a block adds to few rows.
    used = np.flatnonzero(np.diff(by_cell.indptr))
    used = used[np.argsort(by_cell.indices[by_cell.indptr[used]], kind="stable")]
    for groups, part in in_threads(add, counts.cut(used), threads, ahead=2):
        sums[groups] += part
    sizes = np.diff(members.indptr)[:, None].astype(np.float32)
    return Sums._make([*sums.transpose(1, 0, 2), sizes])


@reordering_kernel
def _add_cells(
    values: Matrix,
    means: Matrix,
    weights: Matrix,
    starts: Cells,
    groups: Cells,
    genes: NDArray[np.intp],
    sums: Matrix,
) -> None:
    """Add each cell to its groups, `groups[starts[cell]:starts[cell + 1]]`, in `sums`.

    genes: groups by the columns of `sums`; empty if those are all genes.
    """
    terms = np.empty((sums.shape[1], values.shape[1]), np.float32)
    for cell in range(len(values)):
        for gene in range(values.shape[1]):
            terms[0, gene] = weights[cell, gene] * values[cell, gene]
            terms[1, gene] = weights[cell, gene] * means[cell, gene]
            terms[2, gene] = weights[cell, gene] * terms[1, gene]
        for gene in range(values.shape[1]):
            score = terms[0, gene] - terms[1, gene]
            terms[3, gene] = score * score
            terms[4, gene] = terms[3, gene] * score
            terms[5, gene] = terms[4, gene] * score
        for group in groups[starts[cell] : starts[cell + 1]]:
            if len(genes):
                for term in range(len(terms)):
                    for column in range(genes.shape[1]):
                        sums[group, term, column] += terms[term, genes[group, column]]
            else:
                own, added = sums[group].ravel(), terms.ravel()
                for place in range(len(own)):
                    own[place] += added[place]
