"""Tells a call from a product: B(a, b) and gamma(a) are functions, while β(1 − x) and γ(1 + x)^γ multiply."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from symmle.notation.choices import Choices
from symmle.notation.functions import AMBIGUOUS, CONDITIONS, FUNCTIONS
from symmle.notation.syntax import NOTHING, TIGHT, Node, inside

INDICATOR_MARKS = ("I", "1", "chi")
_BRACKETS = ("(", "[", "{", "\\{")


def mark_calls(
    items: Sequence[Node], names: Collection[str], callables: Collection[str], choices: Choices
) -> list[Node]:
    """Return nested tokens in which each name that is called is a CALL. `callables` always may be."""
    tokens = [token for item in items for token in item.tokens()]
    pairs = zip(tokens, [*tokens[1:], NOTHING], strict=False)
    uncalled = {token.value for token, after in pairs if token.kind == "NAME" and after.kind != "OPEN"}
    return _Calls(uncalled | set(names), names, callables, choices).marked(items)


def holds_condition(node: Node) -> bool:
    """Say whether a pair of brackets has a condition directly inside."""
    content = inside(node)
    if len(content) == 1 and content[0].kind == "nest":
        return holds_condition(content[0])
    return any(t.kind == "REL" or (t.kind == "FUNC" and t.value in CONDITIONS) for t in content)


@dataclass(frozen=True)
class _Calls:
    plain: Collection[str]
    """Names that are also used without brackets."""

    names: Collection[str]
    callables: Collection[str]
    choices: Choices

    def marked(self, items: Sequence[Node]) -> list[Node]:
        out: list[Node] = []
        for token, after in zip(items, [*items[1:], NOTHING], strict=False):
            if token.kind == "nest":
                token = replace(token, children=tuple(self.marked(token.children)))
            elif out and (out[-1].kind in ("SUB", "ACCENT", "FRAC")):
                pass
            elif token.matches("NAME", "Gamma") and "Gamma" not in self.names and after is not NOTHING:
                token = token.becomes("FUNC")
            elif after.kind == "nest" and after.children[0].value in _BRACKETS:
                token = self.before_bracket(token, after)
            out.append(token)
        return out

    def before_bracket(self, token: Node, bracket: Node) -> Node:
        if token.kind not in ("NAME", "NUMBER"):
            return token
        if token.value in INDICATOR_MARKS and token.value not in self.names and holds_condition(bracket):
            return token.becomes("CALL", "Indicator")
        if token.value in self.callables:
            return token.becomes("CALL")
        if token.value in AMBIGUOUS and self.is_function(token, bracket):
            return token.becomes("CALL")
        return token

    def is_function(self, token: Node, bracket: Node) -> bool:
        count = 1 + sum(t.kind == "SEP" for t in inside(bracket))
        function = FUNCTIONS[token.value]
        if count > 1 or count < function.fewest:
            return count > 1
        spelt_out = token.end - token.start == len(token.value) > 1 and bracket.gap == TIGHT
        if token.value in self.plain:
            return self.choices.pick(("call", token.value), [spelt_out, not spelt_out])
        return spelt_out or self.choices.pick(("call", token.value), [True, False])
