"""PARADIGM: pathway activities per patient, and losses and gains of function.

The model is that of Vaske et al. (2010). Each entity of a pathway has hidden states of -1, 0 or +1:
a protein has four, for its copies, mRNA, protein and activity. Each state follows the vote of its
parents (`graph`), and discretised measurements observe some of them with error (`tables`). EM
learns those errors (`em`). An entity's activity in a patient is how far that patient's data move
the odds of its states (`ipa`).
"""

from pertinfer.paradigm.api import Result, fit, load, predict, shift
from pertinfer.paradigm.explanation import explain
from pertinfer.paradigm.shifts.result import ShiftResult

__all__ = ["Result", "ShiftResult", "explain", "fit", "load", "predict", "shift"]
