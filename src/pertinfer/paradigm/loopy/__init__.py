"""Loopy belief propagation, for graphs too wide for a junction tree.

Each factor sends each of its variables the sum-product message m(x) ∝ Σ factor × ∏ cavities, until
no message changes. The marginals at that fixed point are exact on a tree and otherwise approximate.
"""

from pertinfer.paradigm.loopy.backend import LoopyBackend, compile_loopy

__all__ = ["LoopyBackend", "compile_loopy"]
