"""Smaller samples that stand in for a large one."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from symmle.kernels.data import Array, Rows, Sample

_WORTH_COLLAPSING = 2000  # rows; below this a pass costs little more than its calls


def row_count(sample: Sample) -> int:
    """Return the number of rows that a pass over one sample has to read."""
    return sum((rows.partitions or rows).length for rows in sample.groups.values())


def thinned(sample: Sample, rows: int) -> Sample:
    """Return at most `rows` rows of each group, spread over it and weighted to keep its size."""
    return _each_group(sample, lambda group: _thinned(group, rows))


def collapsed(sample: Sample) -> Sample:
    """Return the same sample with repeated values as weights, where that saves most of the rows."""
    return _each_group(sample, _collapsed)


def pick(sample: Sample, index: Any) -> Sample:
    """Return one sample of a batch, or several."""

    def chosen(array: Array) -> Array:
        return array[index] if array.ndim > 1 else array

    return _each_group(sample, lambda group: group.map(chosen))


def _each_group(sample: Sample, change: Callable[[Rows], Rows]) -> Sample:
    groups = {name: change(rows) for name, rows in sample.groups.items()}
    same = all(groups[name] is rows for name, rows in sample.groups.items())
    return sample if same else Sample(groups, sample.constants)


@lru_cache(maxsize=16)
def _offsets(count: int) -> Array:
    """Return one position in each of `count` equal strata of [0, 1), jittered against periodic data."""
    return (np.arange(count) + np.random.default_rng(0).random(count)) / count


def _thinned(group: Rows, rows: int) -> Rows:
    if group.length <= rows and group.partitions is None:
        return group
    rows = min(rows, group.length)
    index = (_offsets(rows) * group.length).astype(np.intp)
    few = group.map(lambda array: np.asarray(array[..., index], dtype=float))
    weights = np.ones(rows) if few.weights is None else few.weights
    return Rows(few.columns, weights * np.asarray(group.size / few.size)[..., None])


def _collapsed(group: Rows) -> Rows:
    (name, column), *others = group.columns.items()
    if others or group.partitions or column.ndim > 1 or group.length < _WORTH_COLLAPSING:
        return group
    glimpse = _thinned(group, _WORTH_COLLAPSING // 4).columns[name]
    if len(np.unique(glimpse)) > len(glimpse) // 2:
        return group
    values, where = np.unique(column, return_inverse=True)
    return Rows({name: values.astype(float)}, np.bincount(where, group.weights).astype(float))
