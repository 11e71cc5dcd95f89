"""Functions of the parameters that a user asks for: formulas, means, variances, medians and probabilities."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symmle.budget import if_quick
from symmle.errors import SymmleError
from symmle.kernels.breakpoints import CORNERS, landmarks
from symmle.model.cumulative import survival
from symmle.model.distribution import Distribution
from symmle.model.model import Model, Range
from symmle.notation.labels import Named, named
from symmle.notation.names import same_name
from symmle.notation.print_source import to_source
from symmle.notation.read import read_expression
from symmle.notation.sample import Column, Indicator, Statistic, columns_of
from symmle.properties.checks import value_at
from symmle.properties.expectation import Expectations
from symmle.properties.expected import Expected
from symmle.properties.probability import limit_range, probability
from symmle.properties.question import Question, require_whole
from symmle.properties.shorten import shorten
from symmle.symbolic.equations import roots

_WORDS = {"mean": "E", "variance": "Var", "median": "median", "sd": "Var"}
_SECONDS = 6.0
_MAX_TARGETS = 50


@dataclass(frozen=True)
class Target:
    """Something to estimate."""

    name: str
    """Its key in the results: a parameter's name, or the text that was typed."""

    label: sp.Expr
    function: sp.Expr | None
    """In the parameters and constants; None if no formula was found."""

    asked: sp.Expr = sp.nan
    """As it was typed, with E(...), Var(...), P(...) and median(...) still in it."""

    needs: tuple[sp.Expr, ...] = ()
    assumed: tuple[sp.Basic, ...] = ()
    """The ranges of names that it brought in, as the c of P(Y > c)."""

    def key(self, result: str) -> str:
        return result if self.asked is sp.nan else f"tau_{result}"

    def usable(self, question: Question) -> bool:
        """Is it a smooth formula in the parameters and the model's own constants?"""
        if self.function is None or self.assumed:
            return False
        return self.function.has(*question.params) and not self.function.has(*CORNERS, sp.floor, sp.ceiling)


def text_of(asked: object, model: Model) -> str:
    """Return a function of the parameters as text, which it may be already."""
    if not isinstance(asked, str | sp.Expr):
        raise SymmleError(
            f'name a parameter or type a function of them, as in "1/{model.params[0]}", not {asked!r}.'
        )
    return asked if isinstance(asked, str) else to_source(asked)


def read_targets(question: Question, asked: Sequence[str]) -> tuple[Target, ...]:
    texts = list(dict.fromkeys(text_of(each, question.model) for each in asked))
    if len(texts) > _MAX_TARGETS:
        raise SymmleError(f"--tau was given {len(texts)} times, and the limit is {_MAX_TARGETS}.")
    scripts = [str(k + 1) for k in range(len(texts))] if texts[1:] else [""]
    labels = (question.letter([letter + script for letter in ("tau", "eta", "g")]) for script in scripts)
    return tuple(_target(question, text, label) for text, label in zip(texts, labels, strict=False))


def _target(question: Question, text: str, label: sp.Symbol) -> Target:
    model, asked = _read(question.model, text)
    new = [name for name in model.known if name not in question.model.known]
    expectations = [Expectations(model, law) for law in model.laws] if new else question.expectations
    features = asked.atoms(Named)
    if features:
        require_whole(model, f'--tau "{text}"')
    found = {f: _formula(f, expectations[law_index(model, f)]) for f in features}
    known = {feature: formula for feature, formula in found.items() if formula}
    needs = tuple(dict.fromkeys(need for formula in known.values() for need in formula.needs))
    function = asked.xreplace({feature: formula.value for feature, formula in known.items()})
    if len(known) < len(found) or (function.has(sp.Integral, sp.Sum) and features and not new):
        function = None
    elif features and not new and function not in [formula.value for formula in known.values()]:
        function = shorten(function)
    return Target(
        text, label, function, asked, needs, tuple(c for name in new for c in model.conditions(name))
    )


def _read(model: Model, text: str) -> tuple[Model, sp.Expr]:
    """Return the first reading that makes sense, and the model with any constant that it brings in."""
    errors = []
    for reading in read_expression(text, [*model.names, *model.values, "sd"]):
        try:
            reading = reading.xreplace(dict(_spelled_out(model, reading)))
            wider = _with_limits(model, reading)
            return wider, _checked(wider.bind(reading), wider, text)
        except SymmleError as error:
            errors.append(error)
    raise errors[0]


def _is_known(model: Model, symbol: sp.Symbol) -> bool:
    return any(same_name(symbol.name, name) for name in (*model.names, *model.values))


def _spelled_out(model: Model, reading: sp.Expr) -> Iterator[tuple[sp.Symbol, sp.Expr]]:
    """Yield what the words mean, and the variable that a capital letter stands for."""
    variables = {v.name.lower(): v for law in model.laws for v in law.variables}
    for symbol in reading.free_symbols:
        if _is_known(model, symbol):
            continue
        if symbol.name in _WORDS:
            if len(variables) > 1:
                raise SymmleError(
                    f'"{symbol}" could be of several variables. Name one, as in E({model.law.var}).'
                )
            feature = named(_WORDS[symbol.name], model.law.var)
            yield symbol, sp.sqrt(feature) if symbol.name == "sd" else feature
        elif symbol.name.lower() in variables:
            yield symbol, variables[symbol.name.lower()]
        elif symbol.name.lower() in ("x", "y") and len(variables) == 1:
            yield symbol, model.law.var


def _with_limits(model: Model, reading: sp.Expr) -> Model:
    """Return the model with each new name that the variable is compared with as a constant."""
    events = (e for f in reading.atoms(Named) if f.word == "P" for e in f.atoms(sp.Rel))
    sides = {
        side
        for event in events
        if any(_is_known(model, s) for s in event.free_symbols)
        for side in event.args
    }
    ranges: dict[sp.Symbol, Range] = {}
    for side in sorted((s for s in sides if s.is_Symbol and not _is_known(model, s)), key=str):
        ranges |= limit_range(model.law, side.name)
    return replace(model, known=(*model.known, *ranges), ranges={**model.ranges, **ranges})


def _checked(asked: sp.Basic, model: Model, text: str) -> sp.Expr:
    features = asked.atoms(Named)
    outside = asked.xreplace({feature: sp.Dummy() for feature in features})
    if (
        not isinstance(asked, sp.Expr)
        or asked.has(Statistic, *(law.size for law in model.laws))
        or outside.has(Column)
    ):
        raise SymmleError(
            f'--tau "{text}" holds the data, but must be a function of the parameters, '
            f'such as 1/{model.params[0]}, mean, variance, median or "P({model.law.var} > 2)".'
        )
    for feature in features:
        if feature.args[1].has(Named) or law_index(model, feature) < 0:
            raise SymmleError(
                f'in --tau "{text}", an E, Var or P must hold variables of one sample, and nothing nested.'
            )
        if model.laws[law_index(model, feature)].covariates:
            raise SymmleError(
                f'--tau "{text}" changes with the covariates. Write it out, with values for them.'
            )
    if asked.has(sp.I):
        raise SymmleError(f'--tau "{text}" is not a real number in this model. Check its signs.')
    if not features and not asked.has(*model.params):
        raise SymmleError(f'--tau "{text}" holds no parameter. They are {", ".join(map(str, model.params))}.')
    return asked


def law_index(model: Model, feature: Named) -> int:
    """Return which sample a feature is of, or -1 if it is of none or of several."""
    columns = columns_of(feature)
    return next((i for i, law in enumerate(model.laws) if columns and columns <= set(law.columns)), -1)


def _formula(feature: Named, expectations: Expectations) -> Expected | None:
    inner = feature.args[1]
    if feature.word == "P":
        return probability(inner, expectations)
    if feature.word == "median":
        return if_quick(_SECONDS, lambda: _median(expectations))
    return expectations(inner) if feature.word == "E" else expectations.covariance(inner, inner)


def _median(expectations: Expectations) -> Expected | None:
    """Try the centres of the density and the solutions of P(Y > y) = 1/2."""
    law = expectations.law
    if law.discrete:
        return None
    candidates = list(landmarks(law.density, law.var))
    if law.proper and not (tail := survival(law, law.var)).has(sp.Integral, sp.Piecewise):
        found = roots(sp.powsimp(tail, combine="exp") - sp.S.Half, law.var, expectations.facts) or ()
        candidates += [root for root in found if not root.has(law.var)]
    distributions = expectations.quadrature.distributions()
    for candidate in candidates:
        if distributions and all(
            abs(d.cdf(value_at(candidate, d.values)) - 0.5) < 1e-7 for d in distributions
        ):
            return Expected(shorten(candidate))
    return None


def by_quadrature(question: Question, target: Target) -> sp.Expr | None:
    """Return the target's value at the point."""
    numbers = {}
    for feature in target.asked.atoms(Named):
        distribution = question.distribution(question.model.laws[law_index(question.model, feature)])
        if distribution is None or feature.free_symbols - {*distribution.values, *distribution.law.variables}:
            return None
        numbers[feature] = _number(feature, distribution)
    if not all(map(math.isfinite, numbers.values())):
        return None
    value = target.asked.xreplace({feature: sp.Float(number) for feature, number in numbers.items()})
    return value if value.is_Float else question.value(value)


def _number(feature: Named, distribution: Distribution) -> float:
    if feature.word == "median":
        return distribution.median()
    inner = Indicator(feature.args[1]) if feature.word == "P" else feature.args[1]
    mean = distribution.expect(inner)
    return distribution.expect((inner - mean) ** 2) if feature.word == "Var" and math.isfinite(mean) else mean
