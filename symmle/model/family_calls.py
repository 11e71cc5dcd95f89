"""Reading `poisson`, `Gamma(2, rate=beta)` or `Y ~ N(beta*x, sigma^2)` as the density that it names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from difflib import get_close_matches

import sympy as sp

from symmle.errors import SymmleError
from symmle.model.families import FAMILIES, Family
from symmle.model.request import Request, nearest
from symmle.model.roles import names_in
from symmle.model.substitution import checked_substitute
from symmle.model.version import Version
from symmle.notation.limits import MAX_CHARACTERS
from symmle.notation.names import GREEK, canonical
from symmle.notation.prose import Line, say
from symmle.notation.read import read_conditions, read_density, read_expression
from symmle.notation.reading import Reading

_DRESS = re.compile(r"\\(?:left|right|math[a-z]+|text[a-z]*|operatorname|rm)\b|\\[,;! ]|\$")
_CALL = re.compile(
    r"(?:(?P<var>[A-Za-z])(?:_?\{?(?:[ij]|1\}?\s*,[^~∼=]{1,30}?)\}?|(?P<index>_?\d))?\s*(?:~|∼|\\sim\b)\s*"
    r"(?:i\.?i\.?d\.?\s+)?)?[{\\]?\s*(?P<name>[^\W\d][\w -]{0,30}?)\s*\}?\s*(?P<rest>\(.*)?",
    re.DOTALL,
)
_NAMES = {name.lower(): family for family in FAMILIES for name in (family.name, *family.aliases)}
_CONVERSIONS: dict[tuple[str, str], Callable[[sp.Expr], sp.Expr]] = {
    ("rate", "scale"): lambda rate: 1 / rate,
    ("scale", "rate"): lambda scale: 1 / scale,
    ("sd", "variance"): lambda sd: sd**2,
}
Argument = tuple[str, sp.Expr]
"""Its meaning, as the user named it, and its value."""


def family_version(text: str, request: Request) -> Version | None:
    """Return the density that the text names, or None if it is not the name of a family."""
    call = _CALL.fullmatch(_DRESS.sub("", text).strip()) if len(text) <= MAX_CHARACTERS else None
    if call is None:
        return None
    name = re.sub(r"[ _-]|distribution$", "", unicodedata.normalize("NFKD", canonical(call["name"])).lower())
    family = _NAMES.get(name.encode("ascii", "ignore").decode())
    texts, clauses = _split(call["rest"] or "")
    lone_word = (
        texts == [] and len(name) > 4 and name not in GREEK and get_close_matches(name, _NAMES, 1, 0.8)
    )
    if family is None and (lone_word or (call["var"] and texts and name.isalpha() and len(name) > 2)):
        hint = nearest(call["name"].title(), (family.name for family in FAMILIES))
        raise SymmleError(f'there is no family called "{call["name"]}". {hint} Or type the density itself.')
    if family is None or texts is None or not (call["var"] or _means_family(call["name"], texts, request)):
        return None
    arguments = _arguments(family, texts, request)
    used = names_in(*(value for _, value in arguments.values()))
    written = [call["var"].lower() + (call["index"] or "").lstrip("_")] if call["var"] else []
    var = next(iter((*request.var, *written, *(v for v in ("y", "x", "z") if v not in used))), "w")
    if var in used:
        raise SymmleError(f"{var} cannot be both the variable and a part of the family's arguments.")
    trailing = read_conditions(clauses, (var, *request.names, *used)) if clauses else ()
    return Version(_reading(family, arguments, var, trailing), notes=(_note(family, arguments),))


def _means_family(name: str, texts: list[str], request: Request) -> bool:
    """Tell Exp(lambda) from the function in exp(theta - x), and the family N from a lone name."""
    if name.lower() != "exp":
        return bool(texts) or len(name) > 2
    inside = set(re.findall(r"[A-Za-z]+", " ".join(texts)))
    return name == "Exp" and not inside & {"x", "y", "t", *request.var}


def _split(rest: str) -> tuple[list[str] | None, str]:
    """Return the arguments in the leading brackets and the clauses after them; None if a formula goes on."""
    depth, start, texts = 0, 1, []
    for place, character in enumerate(rest):
        depth += (character in "([{") - (character in ")]}")
        if depth == 0 or (depth == 1 and character in ",;"):
            texts.append(rest[start:place])
            start = place + 1
        if depth == 0:
            clauses = re.fullmatch(r"\s*(?:(?:[,;]|where|with|for)(.+))?", rest[start:], re.DOTALL)
            return (texts, clauses[1] or "") if clauses else (None, "")
    return (None, "") if rest else ([], "")


def _arguments(family: Family, texts: list[str], request: Request) -> dict[str, Argument]:
    """Return the arguments by their meaning in the family."""
    meanings = list(family.defaults)
    texts = texts or list(family.defaults.values())
    usage = f"Write {family.call}, with {family.parameterisation}."
    if len(texts) != len(meanings):
        raise SymmleError(f"{family.name} takes {len(meanings)} argument{'s' * (len(meanings) > 1)}. {usage}")
    arguments = {}
    for position, text in zip(meanings, texts, strict=True):
        keyword, _, value = (part.strip() for part in text.rpartition("="))
        keyword = "scale" if (keyword, meanings) == ("mean", ["rate"]) else keyword or position
        meaning = next((m for m in meanings if m == keyword or (keyword, m) in _CONVERSIONS), None)
        if meaning is None or meaning in arguments:
            raise SymmleError(f'{family.name} has no argument "{keyword[:30]}" left to set. {usage}')
        arguments[meaning] = keyword, read_expression(value, (*request.names, *family.names))[0]
    return {meaning: arguments[meaning] for meaning in meanings}


def _reading(
    family: Family, arguments: dict[str, Argument], var: str, trailing: tuple[sp.Basic, ...]
) -> Reading:
    slots = {
        meaning: read_expression(default, family.names)[0] for meaning, default in family.defaults.items()
    }
    names = ("y", *family.names)
    mapping = {sp.Symbol("y"): sp.Symbol(var)}
    for meaning, (keyword, value) in arguments.items():
        value = value if keyword == meaning else _CONVERSIONS[keyword, meaning](value)
        base, power = slots[meaning].as_base_exp()
        mapping[base] = value ** (1 / power)
    conditions = list(read_conditions(family.support, names))
    conditions += [sp.Contains(sp.Symbol("y"), sp.S.Integers, evaluate=False)] * family.discrete
    density = _cancel_gammas(checked_substitute(read_density(family.density, names)[0].expr, mapping))
    params = dict.fromkeys(name for _, value in arguments.values() for name in names_in(value))
    conditions = [checked_substitute(condition, mapping) for condition in conditions]
    return Reading(density, (*conditions, *trailing), None, (var,), tuple(params))


def _cancel_gammas(density: sp.Expr) -> sp.Expr:
    """Write Γ(θ + 1)/Γ(θ) as θ, as the arguments of Beta(θ, 1) call for."""
    gammas = density.atoms(sp.gamma)
    shifted = (a for a in gammas for b in gammas if a.args[0] - b.args[0] in range(1, 6))
    return density.xreplace({gamma: sp.expand_func(gamma) for gamma in shifted})


def _note(family: Family, arguments: dict[str, Argument]) -> Line:
    parts = say(
        ", ".join(f"{meaning} {{}}" for meaning, _ in arguments.values()), *(v for _, v in arguments.values())
    )
    return say(
        f"This is the {family.name} family with {{}}{'; ' * bool(family.remark)}{family.remark}.", parts
    )
