"""One pass of a program over many rows, in pieces that stay in the processor's cache."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any

import numpy as np

from symmle.kernels.program import Program

LINE = 8192  # BLAS starts threads of its own for a longer dot product, which stalls on a busy machine
BLOCK = 4 * LINE
_WORK_FOR_A_THREAD = 2_000_000  # rows times steps
_MOST_THREADS = 8


def over_blocks(program: Program, values: Sequence[Any], merges: Sequence[np.ufunc]) -> list[Any]:
    """Return the outputs of a program that ends in reductions, as if it had run on all rows at once."""
    shape = np.broadcast_shapes(*(np.shape(v) for v in values))
    if math.prod(shape) <= LINE or (len(shape) > 1 and math.prod(shape) <= BLOCK and shape[-1] <= LINE):
        return program(*map(_floats, values))
    if len(shape) == 1:
        parts = _run(program, list(_row_blocks(shape[0])), lambda block: _rows(values, *block), shape)
        return [merge.reduce(np.concatenate(p), axis=None) for merge, p in zip(merges, parts, strict=True)]
    step = BLOCK // math.prod(shape[1:])
    if step == 0 or shape[-1] > LINE:
        each = [over_blocks(program, _samples(values, shape, i), merges) for i in range(shape[0])]
        return [np.stack([np.broadcast_to(r, (*shape[1:-1], 1)) for r in p]) for p in zip(*each, strict=True)]
    cuts = [slice(i, min(i + step, shape[0])) for i in range(0, shape[0], step)]
    return [
        np.concatenate(
            [np.broadcast_to(r, (c.stop - c.start, *shape[1:-1], 1)) for r, c in zip(p, cuts, strict=True)]
        )
        for p in _run(program, cuts, lambda cut: _samples(values, shape, cut), shape)
    ]


def each_block(program: Program, values: Sequence[Any]) -> Iterator[list[Any]]:
    """Yield the outputs on each block of one sample's rows. Each result is overwritten by the next."""
    run = program.in_place()
    for block in _row_blocks(max(np.size(v) for v in values)):
        yield run(_rows(values, *block))


def _floats(value: Any) -> Any:
    return value.astype(float) if value.dtype.kind in "iuf" and value.dtype != np.float64 else value


def _row_blocks(length: int) -> Iterator[tuple[int, int, int]]:
    """Yield the start and the end of each block, and the length of its lines."""
    whole_lines = length - length % LINE
    for start in range(0, whole_lines, BLOCK):
        yield start, min(start + BLOCK, whole_lines), LINE
    if whole_lines < length:
        yield whole_lines, length, length - whole_lines


def _rows(values: Sequence[Any], start: int, stop: int, line: int) -> list[Any]:
    return [_floats(v[start:stop].reshape(-1, line)) if v.size > 1 else v for v in values]


def _samples(values: Sequence[Any], shape: tuple[int, ...], index: int | slice) -> list[Any]:
    return [_floats(v[index if len(v) > 1 else 0]) if v.ndim == len(shape) else v for v in values]


def _run(
    program: Program, blocks: list[Any], arguments: Callable[[Any], list[Any]], shape: tuple[int, ...]
) -> list[tuple[Any, ...]]:
    """Return each output's results on all the blocks, in order, whatever the number of threads."""

    def work(share: list[Any]) -> list[list[Any]]:
        run = program.in_place()
        return [run(arguments(block)) for block in share]

    threads = max(1, min(_cores(), len(blocks), math.prod(shape) * program.cost // _WORK_FOR_A_THREAD))
    step = math.ceil(len(blocks) / threads)
    others = [
        _pool(os.getpid()).submit(
            copy_context().run, work, blocks[i : i + step]
        )  # the context holds errstate
        for i in range(step, len(blocks), step)
    ]
    results = work(blocks[:step])
    for other in others:
        results += other.result()
    return list(zip(*results, strict=True))


@cache
def _cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, _MOST_THREADS)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return this process's threads; a forked child cannot use its parent's."""
    return ThreadPoolExecutor(_cores() - 1, thread_name_prefix="symmle")
