"""Bias, variance and mean squared error: exact where the distribution is within reach, else to first order."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import sympy as sp

from symmle.deadline import within
from symmle.likelihood.algebra import derivative, expanded, factored
from symmle.notation.labels import LOGLIK, Hat, Slope, named
from symmle.notation.prose import Line, say
from symmle.properties.exact import Exact, Simulation
from symmle.properties.extremes import by_extremes
from symmle.properties.finding import Finding
from symmle.properties.first_order import FirstOrder
from symmle.properties.fisher import Fisher
from symmle.properties.gamma_sums import GammaSum, gamma_sum
from symmle.properties.polynomials import by_sums, in_sums, is_linear, opened
from symmle.properties.question import Question
from symmle.properties.sheet import Sheet, equal, provided
from symmle.properties.shorten import shorten
from symmle.properties.targets import Target
from symmle.symbolic.tidy import tidy

_SECONDS = 8.0
_TITLE = "Bias"


def bias(fisher: Fisher, targets: Sequence[Target]) -> Finding:
    question, sheet = fisher.question, Sheet(fisher.question)
    for key in ("bias", "variance", "mse"):
        sheet.record(key, None, {})
    if question.derivation.kind == "none":
        sheet.close(_TITLE, ("The likelihood has no maximum, so there is no MLE to have a bias.",))
    elif question.unspecified:
        sheet.close(_TITLE, say("Not available. {}", question.unspecified))
    else:
        _each_target(sheet, fisher, [target for target in targets if target.usable(question)])
    return sheet.finding()


def _each_target(sheet: Sheet, fisher: Fisher, targets: Sequence[Target]) -> None:
    question, first_order = fisher.question, FirstOrder(fisher)
    simulation, gamma_sums = Simulation(question.model), cache(partial(gamma_sum, question))
    told: set[tuple[Line, ...]] = set()
    for target in targets:
        found = None
        if (estimator := question.estimate(target.function)) is not None:
            candidates = _candidates(question, target.function, estimator, gamma_sums)
            borne_out = (exact for exact in candidates if exact and simulation.bears_out(estimator, exact))
            found = within(_SECONDS, partial(next, borne_out, None))
        if found is None:
            _to_first_order(sheet, first_order, fisher, target)
            continue
        sheet.add(*(found.lines if found.lines not in told else ()))
        told.add(found.lines)
        _exactly(sheet, fisher, target, found)


def _candidates(
    question: Question,
    function: sp.Expr,
    estimator: sp.Expr,
    gamma_sums: Callable[[sp.Symbol], GammaSum | None],
) -> Iterator[Exact | None]:
    """Yield what each rule finds, that with the simplest argument first."""
    linear = is_linear(in_sums(question, estimator))
    if linear:
        yield by_sums(question, tidy(estimator))
    yield by_extremes(question, estimator)
    param, *others = (p for p in question.params if function.has(p))
    if not others and (found := gamma_sums(param)):
        yield found.exact(function)
    if not linear:
        yield by_sums(question, tidy(estimator))


def _exactly(sheet: Sheet, fisher: Fisher, target: Target, exact: Exact) -> None:
    hat, name, mean = Hat(target.label), target.name, exact.mean
    if target.label in fisher.question.derivation.intervals:
        sheet.say("Of the many maximisers, take the midpoint.")
    if not mean.exists:
        sheet.say("{} has no finite mean, and so no bias or variance.", equal(hat, exact.working))
        sheet.close(_TITLE)
        return
    error = shorten(mean.value - target.function)
    sheet.say("For {}{}:", equal(hat, exact.working), provided(mean.needs))
    sheet.show(named("E", hat), mean.value)
    sheet.state(
        target.key("bias"), name, named("Bias", hat), named("E", hat) - target.label, error, needs=mean.needs
    )
    variance = exact.variance
    if variance is None or not variance.exists:
        sheet.say("Its variance is infinite." if variance else "No closed form was found for its variance.")
        variance = None
    else:
        if variance.needs != mean.needs:
            sheet.say("Provided {},", provided(variance.needs, ""))
        sheet.state(target.key("variance"), name, named("Var", hat), variance.value, needs=variance.needs)
        parts = [] if error == 0 else [named("Var", hat) + named("Bias", hat) ** 2]
        mse = shorten(variance.value + error**2)
        sheet.state(target.key("mse"), name, named("MSE", hat), *parts, mse, needs=variance.needs)
    sheet.close(_TITLE, *_verdict(sheet, fisher, target, mean.value, variance and variance.value))


def _verdict(
    sheet: Sheet, fisher: Fisher, target: Target, mean: sp.Expr, variance: sp.Expr | None
) -> Iterator[Line]:
    question, hat = fisher.question, Hat(target.label)
    if (error := shorten(mean - target.function)) == 0:
        bound = fisher.bound(target.function) if variance is not None and fisher.available else None
        best = bound is not None and factored(opened(variance - bound)) == 0
        more = ". Its variance attains the Cramér–Rao bound, so no unbiased estimator does better" * best
        yield say(f"So {{}} is unbiased{more}.", hat)
        return
    fades = say(", but the bias fades as {} grows", question.sizes[0]) if _fades(error, question) else ()
    yield say("So {} is biased{}.", hat, fades)
    if (line := _as_a_line(mean, target.function, question.params)) is not None:
        factor, unbiased = shorten(1 / line[0]), shorten((hat - line[1]) / line[0])
        spread = say(", with variance {}", shorten(factor**2 * variance)) if variance is not None else ()
        yield say("The corrected estimator {} is unbiased{}.", unbiased, spread)
        estimator = unbiased.xreplace({hat: question.estimate(target.function)})
        sheet.record(target.key("unbiased"), target.name, tidy(estimator))


def _fades(error: sp.Expr, question: Question) -> bool:
    """Is the bias a ratio of polynomials in n whose denominator has the higher degree?"""
    size = question.sizes[0]
    if question.sizes[1:] or question.has_covariates or not error.is_rational_function(size):
        return False
    top, bottom = sp.fraction(factored(error))
    return bool(sp.degree(expanded(top), size) < sp.degree(expanded(bottom), size))


def _as_a_line(
    mean: sp.Expr, function: sp.Expr, params: Sequence[sp.Symbol]
) -> tuple[sp.Expr, sp.Expr] | None:
    """Return a and b, free of the parameters, such that the mean is a·function + b."""
    param = next(p for p in params if function.has(p))
    slope = shorten(derivative(mean, param) / derivative(function, param))
    offset = shorten(mean - slope * function)
    return None if slope == 0 or sp.Tuple(slope, offset).has(*params) else (slope, offset)


def _to_first_order(sheet: Sheet, first_order: FirstOrder, fisher: Fisher, target: Target) -> None:
    question, hat, key = fisher.question, Hat(target.label), target.key("first_order_bias")
    sheet.say("No closed form was found for the exact bias of {}.", hat)
    if not first_order.applies:
        sheet.say("The usual approximation needs a regular, smooth model. Use symmle simulate for a number.")
        sheet.close(_TITLE)
        return
    label = named("b₁", hat)
    sheet.say(
        "If the true value is inside the parameter space, its first-order term (Cox and Snell) is {}.", label
    )
    if (formula := first_order.formula(target.function)) is not None:
        sheet.state(key, target.name, label, *_working(sheet, first_order, fisher, target), formula)
    elif (value := first_order.at_point(target.function)) is not None:
        sheet.say("That has no short formula either, so it is given as a number.")
        sheet.number(key, target.name, label, value)
    else:
        sheet.say("That has no short formula either. {}", question.offer())
    sheet.close("First-order bias")


def _working(sheet: Sheet, first_order: FirstOrder, fisher: Fisher, target: Target) -> list[sp.Expr]:
    """Show the ingredients for a single parameter, and return the formula in them."""
    if fisher.params != (target.label,) or not (fisher.matrix and first_order.thirds):
        return []
    param, information = target.label, named("I", target.label)
    third = named("E", Slope(named(LOGLIK, param), param, param, param))
    sheet.say(
        "With {} and {},", equal(information, fisher.matrix[0]), equal(third, first_order.thirds[0, 0, 0])
    )
    return [-(2 * Slope(information, param) + third) / (2 * information**2)]
