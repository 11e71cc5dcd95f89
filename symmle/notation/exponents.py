"""Exponents that lost their brackets or their caret on being pasted, as in x^θ-1 and λe−λx."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from symmle.notation.choices import Choices
from symmle.notation.syntax import TIGHT, Node, branch

_SMALL = ("NAME", "NUMBER")


def with_exponents(items: Sequence[Node], choices: Choices) -> list[Node]:
    """Return nested tokens with such exponents restored. That is never the usual choice."""
    out = [
        replace(item, children=tuple(with_exponents(item.children, choices))) if item.kind == "nest" else item
        for item in items
    ]
    for at in reversed(range(len(out) - 2)):
        first, second, third = out[at : at + 3]
        if first.matches("NAME", "e") and second.matches("SIGN", "-") and second.gap == third.gap == TIGHT:
            if choices.pick(("caret", first.start), [False, True]):
                out.insert(at + 1, second.becomes("POW", "^"))
        elif first.matches("POW", "^"):
            start = at + 1 + (second.kind == "SIGN")
            if _is_run_on(out[start : start + 3]) and choices.pick(("exponent", first.start), [False, True]):
                opening, closing = second.becomes("OPEN", "("), out[start + 2].becomes("CLOSE", ")")
                out[at + 1 : start + 3] = [branch("nest", [opening, *out[at + 1 : start + 3], closing])]
    return out


def _is_run_on(items: Sequence[Node]) -> bool:
    """Say whether these are two names or numbers with a sign and no space between them."""
    if len(items) < 3:
        return False
    left, sign, right = items
    return sign.kind == "SIGN" and sign.gap == right.gap == TIGHT and {left.kind, right.kind} <= set(_SMALL)
