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
from symmle.kernels.reductions import LINE

BLOCK = 4 * LINE
_CACHED_LINES = 24  # 1.5 MB
_STREAMED_LINES = 128  # for a program that only reads
_WORK_FOR_A_THREAD = 2_000_000  # rows times steps
_MOST_THREADS = 8


def over_blocks(program: Program, values: Sequence[Any], merges: Sequence[np.ufunc]) -> list[Any]:
    """Return the outputs of a program that ends in reductions, as if it had run on all rows at once."""
    shapes = {v.shape for v in values if v.ndim}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    if math.prod(shape) <= LINE or (len(shape) > 1 and math.prod(shape) <= BLOCK and shape[-1] <= LINE):
        return program(*map(_floats, values))
    if len(shape) == 1:
        return _long_sample(program, values, merges, shape[0])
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


def _long_sample(
    program: Program, values: Sequence[Any], merges: Sequence[np.ufunc], length: int
) -> list[Any]:
    cuts, arguments = _lines(values, length, _lines_in_block(program, values))
    parts = _run(program, cuts, arguments, (length,))
    return [merge.reduce(np.concatenate(p), axis=None) for merge, p in zip(merges, parts, strict=True)]


def _lines_in_block(program: Program, values: Sequence[Any]) -> int:
    """Return as many lines as keep the columns and the program's arrays in the cache together."""
    columns = [v for v in values if v.size > 1]
    made = program.arrays + sum(v.dtype.char != "d" for v in columns)
    made += any(step.op == "total_log" for step in program.steps)
    return max(3, _CACHED_LINES // (made + len(columns))) if made else _STREAMED_LINES


def each_block(program: Program, values: Sequence[Any]) -> Iterator[list[Any]]:
    """Yield the outputs on each block of one sample's rows. Each result is overwritten by the next."""
    cuts, arguments = _lines(values, max(v.size for v in values), _lines_in_block(program, values))
    return map(program.in_place, map(arguments, cuts))


def _floats(value: Any) -> Any:
    return value if value.dtype.char in "d?" else value.astype(float)


def _lines(values: Sequence[Any], length: int, step: int) -> tuple[list[Any], Callable[[Any], list[Any]]]:
    """Return the blocks of one sample, each some whole lines or the rest, and what gives their arguments."""
    count, rest = divmod(length, LINE)
    lined = [v[: count * LINE].reshape(count, LINE) if v.size > 1 else v for v in values]

    def arguments(cut: slice | None) -> list[Any]:
        if cut is None:
            return [_floats(v[None, -rest:]) if v.size > 1 else v for v in values]
        return [_floats(v[cut]) if v.size > 1 else v for v in lined]

    return [slice(i, i + step) for i in range(0, count, step)] + [None] * (rest > 0), arguments


def _samples(values: Sequence[Any], shape: tuple[int, ...], index: int | slice) -> list[Any]:
    return [_floats(v[index if len(v) > 1 else 0]) if v.ndim == len(shape) else v for v in values]


def _run(
    program: Program, blocks: list[Any], arguments: Callable[[Any], list[Any]], shape: tuple[int, ...]
) -> list[tuple[Any, ...]]:
    """Return each output's results on all the blocks, in order, whatever the number of threads."""

    def work(share: list[Any]) -> list[list[Any]]:
        return [program.in_place(arguments(block)) for block in share]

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
