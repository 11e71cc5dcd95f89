"""Ambiguity as a series of choices: read once with the usual option at each, then try the others."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import TypeVar

from symmle.notation.limits import TooLarge
from symmle.notation.syntax import Unreadable

T = TypeVar("T")


class Choices:
    """The option to take at each ambiguous place. It is the first, unless `taken` says otherwise."""

    def __init__(self, taken: Mapping[Hashable, int]) -> None:
        self.taken = taken
        self.met: dict[Hashable, int] = {}

    def pick(self, place: Hashable, options: Sequence[T]) -> T:
        self.met[place] = len(options)
        return options[min(self.taken.get(place, 0), len(options) - 1)]


def alternatives(read: Callable[[Choices], T], tries: int) -> Iterator[T]:
    """Yield the distinct results of `read`, those with the fewest unusual choices first.

    If the usual reading fails, its error stands: no other is put in its place.
    """
    pending: deque[dict[Hashable, int]] = deque([{}])
    seen: set[frozenset[tuple[Hashable, int]]] = set()
    results: list[T] = []
    while pending:
        choices = Choices(pending.popleft())
        try:
            result = read(choices)
        except (Unreadable, TooLarge):
            if not results:
                raise
            continue
        if result not in results:
            results.append(result)
            yield result
        for place, count in choices.met.items():
            for option in range(1, 1 if place in choices.taken else count):
                taken = {**choices.taken, place: option}
                if len(seen) < tries - 1 and frozenset(taken.items()) not in seen:
                    seen.add(frozenset(taken.items()))
                    pending.append(taken)
