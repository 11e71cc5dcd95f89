"""A straight-line program over numbered registers, and its interpreter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from symmle.kernels.graph import Node, reachable
from symmle.kernels.operations import OPERATIONS


class Step(NamedTuple):
    op: str
    """A key of OPERATIONS."""

    operands: tuple[int, ...]


@dataclass(frozen=True)
class Program:
    """The registers are the arguments, then the constants, then the result of each step in turn."""

    arity: int
    constants: tuple[float | bool | Program, ...]
    """A program is the body of an integral or a series."""

    steps: tuple[Step, ...]
    outputs: tuple[int, ...]

    @classmethod
    def of(cls, outputs: Sequence[Node], inputs: Sequence[Node]) -> Program:
        """Return the program that computes the outputs when the inputs, which may be any nodes, are given."""
        given = set(inputs)
        needed = [node for node in reachable(outputs, given.__contains__) if node not in given]
        constants = [node for node in needed if node.op == "constant"]
        computed = [node for node in needed if node.op != "constant"]
        register = {node: index for index, node in enumerate([*inputs, *constants, *computed])}
        return cls(
            len(inputs),
            tuple(node.value[1] for node in constants),
            tuple(Step(node.op, tuple(register[x] for x in node.operands)) for node in computed),
            tuple(register[node] for node in outputs),
        )

    def __call__(self, *arguments: Any) -> list[Any]:
        """Return the outputs for NumPy scalars or arrays, under the caller's floating-point error state."""
        spare, code, outputs = self._code
        slots = [*arguments, *spare]
        for function, target, first, second, others in code:
            if second < 0:
                slots[target] = function(slots[first])
            elif others:
                slots[target] = function(slots[first], slots[second], *[slots[i] for i in others])
            else:
                slots[target] = function(slots[first], slots[second])
        return [slots[i] for i in outputs]

    @cached_property
    def _code(self) -> tuple[list[Any], list[tuple[Callable[..., Any], int, int, int, list[int]]], list[int]]:
        """Return the steps on slots that are reused, so that few arrays are alive and they stay in cache."""
        start = self.arity + len(self.constants)
        last_use = {x: index for index, step in enumerate(self.steps) for x in step.operands if x >= start}
        for output in self.outputs:
            last_use.pop(output, None)
        slot, count = list(range(start)), start
        free: list[int] = []
        code = []
        for index, (op, operands) in enumerate(self.steps):
            free += {slot[x] for x in operands if last_use.get(x) == index}
            slot.append(free.pop() if free else count)
            count = max(count, slot[-1] + 1)
            first, second, *others = [slot[x] for x in operands] + [-1] * (len(operands) < 2)
            code.append((OPERATIONS[op].call or OPERATIONS[op].function, slot[-1], first, second, others))
        constants = [
            c if isinstance(c, Program | int) and not isinstance(c, bool) else np.array(c)[()]
            for c in self.constants
        ]
        return constants + [None] * (count - start), code, [slot[x] for x in self.outputs]

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.arity, self.constants, self.steps, self.outputs)
