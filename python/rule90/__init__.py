"""Search and factorize hypervectors that are regrown from short seeds.

>>> import rule90 as r9
>>> colors = r9.Codebook.from_names(["red", "green", "blue"])
>>> shapes = r9.Codebook.from_names(["circle", "square"])
>>> query = r9.flip(colors["green"] ^ shapes["square"], 0.3, seed=1)
>>> r9.factorize(query, [colors, shapes]).names
['green', 'square']
"""

from ._native import (
    Accumulator,
    Codebook,
    Factorizer,
    Hypervector,
    __version__,
    bind,
    bundle,
    cycle_length,
    decode,
    evolve,
    expand,
    factorize,
    factorize_sum,
    flip,
    get_threads,
    hamming,
    jump,
    load,
    permute,
    plan,
    randomization_period,
    set_threads,
    simd_level,
)
from ._results import Cleanup, Decomposition, Factorization, Matches, Plan

__all__ = [
    "Accumulator",
    "Cleanup",
    "Codebook",
    "Decomposition",
    "Factorization",
    "Factorizer",
    "Hypervector",
    "Matches",
    "Plan",
    "__version__",
    "bind",
    "bundle",
    "cycle_length",
    "decode",
    "evolve",
    "expand",
    "factorize",
    "factorize_sum",
    "flip",
    "get_threads",
    "hamming",
    "jump",
    "load",
    "permute",
    "plan",
    "randomization_period",
    "set_threads",
    "simd_level",
]
