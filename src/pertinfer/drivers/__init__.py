"""A cohort's drivers: which variants act, what mimics them, and loss or gain of function."""

from pertinfer.drivers.api import fit
from pertinfer.drivers.result import Result, load

__all__ = ["Result", "fit", "load"]
