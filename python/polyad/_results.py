"""The named tuples that functions with several results return."""

from typing import NamedTuple

from polyad._native import Array


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


class ValuesAndIndices(NamedTuple):
    values: Array
    indices: Array


class Timing(NamedTuple):
    calls: int
    seconds: float
