"""Reads densities, conditions and formulas. Ambiguous text gives its few readings, the most usual first."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeVar

import sympy as sp

from symmle.errors import ReadError, SymmleError
from symmle.notation import cases, conditions, limits
from symmle.notation.brackets import nest
from symmle.notation.build import Builder
from symmle.notation.calls import mark_calls
from symmle.notation.choices import Choices, alternatives
from symmle.notation.expectations import OPERATORS
from symmle.notation.exponents import with_exponents
from symmle.notation.grammar import parse
from symmle.notation.layout import separated, without_head
from symmle.notation.names import canonical
from symmle.notation.normalise import normalise
from symmle.notation.reading import Reading
from symmle.notation.scan import scan
from symmle.notation.syntax import Node, Unreadable
from symmle.notation.words import resolve
from symmle.refusals import Refused, refusals

T = TypeVar("T")

_MOST_TRIES = 40
_CHARACTERS_TRIED = 8_000  # long text gets fewer tries


def read_density(text: str, names: Collection[str] = ()) -> tuple[Reading, ...]:
    """Return the readings of a density, with its head and its trailing conditions."""

    def read(items: list[Node], known: list[str], choices: Choices) -> Reading:
        head, items = without_head(with_exponents(items, choices))
        builder = Builder(choices, _with_constants(known, head.params, items, choices))
        variables = [str(builder.symbol(name)) for name in head.variables]
        builder.rows = variables[:1] or _usual_variable(items, known)
        expr, held = cases.by_cases(builder, parsed(separated(items), builder.names, (), choices))
        held = [*held, *builder.asides]
        limits.check_size(sp.Tuple(expr, *held))
        params = [str(builder.symbol(name)) for name in head.params]
        return Reading(
            expr,
            tuple(held),
            head.name,
            tuple(variables),
            tuple(params),
            frozenset(builder.indexed),
            frozenset(builder.known - set(builder.rows)),
        )

    return tuple(readings(text, names, read))


def read_conditions(text: str, names: Collection[str] = ()) -> tuple[sp.Basic, ...]:
    """Return the conditions that all hold, with chains split into their links."""

    def read(items: list[Node], known: list[str], choices: Choices) -> tuple[sp.Basic, ...]:
        tree = parsed(separated(items, value_first=False), known, (), choices)
        held = conditions.conjuncts(Builder(choices, known), tree)
        limits.check_size(sp.Tuple(*held))
        return tuple(held)

    return next(readings(text, names, read))


def read_expression(text: str, names: Collection[str] = ()) -> tuple[sp.Expr, ...]:
    """Return the readings of a formula, which may hold statistics, P(...), E(...) and Var(...)."""

    def read(items: list[Node], known: list[str], choices: Choices) -> sp.Expr:
        tree = parsed(items, known, OPERATORS.keys() - known, choices)
        expr = cases.cases_value(Builder(choices, known), tree)
        limits.check_size(expr)
        return expr

    return tuple(readings(text, names, read, words=[*OPERATORS, "variance"]))


def readings(
    text: str,
    names: Collection[str],
    read: Callable[[list[Node], list[str], Choices], T],
    words: Collection[str] = (),
) -> Iterator[T]:
    """Yield what `read` makes of the nested tokens of `text` under each set of choices."""
    if len(text) > limits.MAX_CHARACTERS:
        raise limits.TooLarge(
            f"the text has {len(text):,} characters, and the limit is {limits.MAX_CHARACTERS:,}."
        )
    known = [canonical(name) for name in names]

    def attempt(choices: Choices) -> T:
        try:
            with refusals():
                return read(nest(resolve(tokens, known, words, choices, "\\" in text)), known, choices)
        except RecursionError:
            raise limits.too_deep() from None
        except Refused as error:
            raise Unreadable(f"this has no real value ({error}).", Node("", "", 0, len(text))) from None

    try:
        if not (tokens := scan(text, known)):
            raise SymmleError("there is nothing to read. Type a formula, such as theta*exp(-theta*y).")
        yield from alternatives(attempt, min(_MOST_TRIES, _CHARACTERS_TRIED // len(text)))
    except Unreadable as error:
        raise ReadError(error.cause, text, error.span, error.remedy) from None


def parsed(
    items: Sequence[Node], names: Collection[str], callables: Collection[str], choices: Choices
) -> tuple[Node, ...]:
    """Return the syntax trees of nested tokens."""
    return parse(normalise(mark_calls(items, names, callables, choices)))


def _usual_variable(items: Sequence[Node], names: Sequence[str]) -> list[str]:
    """Return y or x, whichever the text or the options use; else a first name that the text lacks."""
    used = {token.value.lower() for item in items for token in item.tokens() if token.kind == "NAME"}
    candidates = [n for n in "yx" if n in used] + [n for n in "yx" if n in names]
    return (candidates or [name for name in names[:1] if name.lower() not in used])[:1]


def _with_constants(
    names: Sequence[str], params: Sequence[str], items: Sequence[Node], choices: Choices
) -> list[str]:
    """Return `names`, with π among them where it is a parameter, as in π^x (1 − π)^(1 − x)."""
    tokens = [token for item in items for token in item.tokens()]
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    complement = any((a.value, b.value, c.value) == ("1", "-", "pi") for a, b, c in triples)
    if "pi" in params or (complement and choices.pick("pi", [True, False])):
        return [*names, "pi"]
    return list(names)
