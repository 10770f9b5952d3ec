"""Exact inference, as a tree of pairwise tensor contractions and its reverse pass.

`sharing` tallies common parents once, `network` turns the graph into small tensors, `search` finds
a cheap order in which to contract them, `plan` writes that order as flat arrays, and `backend` runs
the plan on SIMD lanes, one sample in each.
"""

from pertinfer.paradigm.exact.backend import ExactBackend, compile_exact

__all__ = ["ExactBackend", "compile_exact"]
