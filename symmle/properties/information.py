"""The observed and expected information, the Cramér–Rao bound and the limiting distribution, in steps."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symmle.notation.labels import LOGLIK, Hat, Slope, named
from symmle.notation.prose import Line, chain, listed, say
from symmle.properties.extremes import edge_limit
from symmle.properties.finding import Finding
from symmle.properties.fisher import Fisher, Index
from symmle.properties.sheet import Sheet, equal, provided, unwrapped
from symmle.properties.shorten import shorten
from symmle.properties.targets import Target
from symmle.symbolic.problem import summed

_LOG_DENSITY = "ℓ₁"
_MOST_MEANS = 8


def information(fisher: Fisher, targets: Sequence[Target]) -> Finding:
    sheet = Sheet(fisher.question)
    sheet.record("information", None, None)
    sheet.record("regular", None, fisher.irregularity is None)
    if fisher.irregularity:
        sheet.say("The model is not regular: {}.", fisher.irregularity)
        sheet.say("So the Cramér–Rao bound and the usual normal limit of the MLE do not apply.")
        sheet.close("Information", *edge_limit(fisher.question))
        return sheet.finding()
    _observed(sheet, fisher)
    if fisher.question.unspecified:
        sheet.close("Expected information", say("Not available. {}", fisher.question.unspecified))
        return sheet.finding()
    _expected(sheet, fisher)
    if fisher.singular:
        reason = (
            "The information is singular, so some parameters cannot be told apart, and there is no bound."
        )
        sheet.close("Cramér–Rao bound", (reason,))
    else:
        _limit(
            sheet,
            fisher,
            _bounds(sheet, fisher, [target for target in targets if target.usable(fisher.question)]),
        )
    return sheet.finding()


def _state_matrix(sheet: Sheet, key: str, matrix: sp.MatrixBase, *labels: sp.Basic) -> None:
    sheet.show(*labels, unwrapped(matrix))
    sheet.record(key, None, matrix)
    sheet.number(key, None, labels[0], sheet.evaluated(matrix))


def _observed(sheet: Sheet, fisher: Fisher) -> None:
    params, loglik = fisher.params, fisher.question.loglik
    if fisher.kinked:
        sheet.say("The log-likelihood has corners, where it has no second derivative, so there is none.")
    else:
        labels = [named("J", *params)]
        if params[1:]:
            sheet.say(
                "Minus the second derivatives of the log-likelihood, in the order {}:", listed(params, ", ")
            )
        else:
            labels.append(-Slope(named(LOGLIK, *params), *params * 2))
        matrix = fisher.square(lambda index: summed(-fisher.slope(loglik.textbook, index)))
        _state_matrix(sheet, "observed_information", matrix, *labels)
    sheet.close("Observed information")


def _expected(sheet: Sheet, fisher: Fisher) -> None:
    question, label = fisher.question, named("I", *fisher.params)
    for number in range(len(fisher.terms)):
        _one_row(sheet, fisher, number)
    if fisher.matrix is not None:
        sheet.say("Information adds up over independent observations{}:", provided(fisher.needs, "; for "))
        same = len(fisher.terms) == 1 and not question.has_covariates
        middle = [question.sizes[0] * named("I₁", *fisher.params)] if same else []
        _state_matrix(sheet, "information", fisher.matrix, label, *middle)
    elif (numbers := fisher.at_point) is not None:
        sheet.say("No closed form was found for this expectation, so it is taken by quadrature.")
        sheet.number(
            "information",
            None,
            label,
            sp.ImmutableMatrix(numbers).applyfunc(lambda v: fisher.per_sample(v, 1)),
        )
    else:
        sheet.say("No closed form was found for this expectation. {}", question.offer())
    sheet.close("Expected information")


def _one_row(sheet: Sheet, fisher: Fisher, number: int) -> None:
    question, params, term = fisher.question, fisher.params, fisher.terms[number]
    expectations = question.expectations[number]
    density = named(_LOG_DENSITY, *params)
    sheet.say("The log-density of one observation is {}.", equal(density, question.shown(term)))
    if fisher.kinked:
        sheet.say("It has a corner, so use the variance of the score instead of the second derivative.")

    def slope(index: Index) -> sp.Expr:
        return Slope(density, *(params[i] for i in index))

    def asked(index: Index) -> sp.Expr:
        return named("E", slope(index[:1]) * slope(index[1:])) if fisher.kinked else -named("E", slope(index))

    for index in fisher.indices(1 if fisher.kinked else 2):
        sheet.show(slope(index), question.shown(fisher.slope(term, index)))
    functions = {f for index in fisher.indices(2) for f in expectations.terms(fisher.integrand(term, index))}
    means = [(f, expectations(f)) for f in sorted(functions, key=sp.default_sort_key) if not f.is_number]
    if fisher.each and 0 < len(means) <= _MOST_MEANS and all(mean and mean.exists for _, mean in means):
        told = [equal(question.mean_label(f), question.shown(mean.value)) for f, mean in means if mean]
        sheet.say("Take expectations, with {}:", listed(told))
    each = fisher.each
    entries = [unwrapped(fisher.square(lambda index: question.shown(each[number][index])))] if each else []
    sheet.show(
        named("I₁", *params), *([] if params[1:] and each else [unwrapped(fisher.square(asked))]), *entries
    )


def _bounds(sheet: Sheet, fisher: Fisher, targets: Sequence[Target]) -> dict[Target, sp.Expr]:
    """State each bound, and return it: as a formula, or else as its value at the point."""
    params, found = fisher.params, {}
    label = named("I", *params)
    if params[1:]:
        sheet.say(
            "An unbiased estimator has at least the variance on the diagonal of the inverse of {}{}.",
            label,
            "; for a function with gradient g, at least gᵀ·I⁻¹·g" * (len(targets) > len(params)),
        )
    else:
        sheet.say("No unbiased estimator has a smaller variance than this bound.")
    for target in targets:
        head, key = named("CRLB", target.label), target.key("crlb")
        if (bound := fisher.bound(target.function)) is not None:
            slope = fisher.gradient(target.function)[0]
            middle = (
                []
                if params[1:]
                else [sp.Mul(*_squared(slope), 1 / label, evaluate=False) if slope != 1 else 1 / label]
            )
            sheet.state(key, target.name, head, *middle, bound)
        elif (bound := _bound_at_point(fisher, target.function)) is not None:
            sheet.number(key, target.name, head, bound)
        if bound is not None:
            found[target] = bound
    if lacking := [t.label for t in targets if t not in found]:
        offer = "With data it is given as a number." if fisher.matrix and not fisher.question.sample else ""
        sheet.say(
            "No closed form was found for that of {}. {}", listed(lacking), offer or fisher.question.offer()
        )
    sheet.close("Cramér–Rao bound")
    return found


def _squared(slope: sp.Expr) -> list[sp.Expr]:
    return [sp.Pow(shorten(slope), 2, evaluate=False)]


def _bound_at_point(fisher: Fisher, function: sp.Expr) -> sp.Expr | None:
    gradient, inverse = fisher.numbers(fisher.gradient(function)), fisher.inverse_at_point
    if gradient is None or inverse is None:
        return None
    return fisher.per_sample((gradient.T @ inverse @ gradient).item(), -1)


def _limit(sheet: Sheet, fisher: Fisher, bounds: dict[Target, sp.Expr]) -> None:
    question, title = fisher.question, "Limiting distribution"
    if question.derivation.kind == "none":
        sheet.close(title, ("The likelihood has no maximum, so there is no MLE to have one.",))
        return
    iid = len(question.sizes) == 1 and not question.has_covariates
    growing = (
        say("as {}", chain(question.sizes[0], "→", sp.oo))
        if iid
        else say("approximately, once the information is large")
    )
    sheet.say("If the true value is inside the parameter space, then {}:", growing)
    shown = {t: b for t, b in bounds.items() if not b.has(sp.Float)} or {
        Target(p.name, p, p): named("CRLB", p) for p in fisher.params
    }
    for target, bound in shown.items():
        if target.function not in fisher.params:
            sheet.say("By the delta method,")
        sheet.add(_normal(target, bound, question.sizes[0] if iid else None))
    for target, bound in bounds.items() if question.sample else ():
        sheet.number(
            target.key("se"), target.name, named("se", Hat(target.label)), question.value(sp.sqrt(bound))
        )
    sheet.close(title)


def _normal(target: Target, bound: sp.Expr, size: sp.Expr | None) -> Line:
    if size is None:
        return (chain(Hat(target.label), "~", named("N", target.label, bound)),)
    scaled = sp.sqrt(size) * (Hat(target.label) - target.label)
    return (chain(scaled, "→", named("N", sp.S.Zero, shorten(size * bound))),)
