"""Anderson acceleration of a fixed-point iteration (Walker and Ni 2011, doi:10.1137/10078356X)."""

import numpy as np

from pertinfer.paradigm.loopy.state import Floats

MEMORY = 10  # results that are mixed
RIDGE = 1e-6  # relative; keeps nearly parallel residuals from giving huge weights


class Anderson:
    """Mixes the latest results so that their residuals cancel as far as they can.

    Long sums use `einsum`, since BLAS rounds differently with each number of threads.
    """

    def __init__(self, length: int) -> None:
        self._results = np.empty((MEMORY, length))
        self._residuals = np.empty((MEMORY, length), np.float32)
        self._products = np.empty((MEMORY, MEMORY))
        self._steps = 0

    def extrapolate(self, start: Floats, result: Floats) -> Floats:
        """Record that the iteration took `start` to `result`; return where to start next."""
        slot, known = self._steps % MEMORY, min(self._steps + 1, MEMORY)
        self._steps += 1
        self._results[slot], self._residuals[slot] = result, result - start
        products = self._products[:known, :known]
        products[slot] = products[:, slot] = np.einsum(
            "ki,i->k", self._residuals[:known], self._residuals[slot], dtype=np.float64
        )
        if not products[slot, slot]:
            self._steps = 0
            return result
        weights = np.linalg.solve(products + RIDGE * np.diag(products.diagonal()), np.ones(known))
        return np.einsum("k,ki->i", weights / weights.sum(), self._results[:known])
