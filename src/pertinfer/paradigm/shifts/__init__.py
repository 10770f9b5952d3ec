"""PARADIGM-SHIFT: whether a gene's mutations are a loss or a gain of function.

A gene's shift in a tumour is its activity as its targets show it, less the activity that its
regulators predict. Mutants with lower shifts than wild types have lost the function, and those with
higher ones have gained it. Two methods give the shift: `published`, by way of `neighbourhood` and
`runs`, and `regulons`, on a signalling `network`. `separation` tests a `comparison` of mutants with
wild types, `calls` decides, and `analysis` joins these.
"""
