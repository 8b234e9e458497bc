"""The limit of a linear program in Gaussian matrices, by the cavity method.

theory/experiments.md has the rules. `rules` turns a `program` into `expression`s, once; `numerical`
evaluates them, and the symbolic layer simplifies them.
"""
