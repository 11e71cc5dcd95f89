"""Least squares: several parameters that enter only through one sum of squared linear residuals."""

from __future__ import annotations

import sympy as sp

from symmle.likelihood.algebra import derivative
from symmle.likelihood.sums import separate, total
from symmle.notation.labels import Hat
from symmle.notation.prose import Line, Step, chain, listed, say
from symmle.notation.sample import Total, columns_of
from symmle.symbolic.problem import Move, Problem
from symmle.symbolic.tidy import tidy


def least_squares(problem: Problem) -> Move | None:
    """Solve the normal equations. One slope is left to the rule for a single parameter."""
    for whole in problem.loglik.atoms(Total):
        for square in sp.Mul.make_args(whole.row):
            if square.is_Pow and square.exp == 2 and (move := _solved(problem, whole, square.base)):
                return move
    return None


def _solved(problem: Problem, whole: Total, residual: sp.Expr) -> Move | None:
    params = [p for p in problem.unknowns if residual.has(p)]
    weight, rest = whole.row / residual**2, problem.loglik.xreplace({whole: sp.Dummy()})
    confined = any(
        p.is_integer or p in problem.choices or g.expr.has(p) for p in params for g in problem.limits
    )
    if len(params) < 2 or confined or any(p.is_integer for p in params) or (weight + rest).has(*params):
        return None
    terms = separate(residual, params, problem.facts)
    if terms is None or set(terms) != {1, *params}:
        return None
    if not problem.facts.nonnegative(-weight * derivative(problem.loglik, whole)):
        return None
    turn = -1 if terms[sp.S.One].could_extract_minus_sign() else 1
    target, design = turn * terms[sp.S.One], [-turn * terms[p] for p in params]
    slopes = sum(bool(columns_of(x)) for x in design)
    if slopes < len(params) and slopes <= 2:
        return None  # solving for the intercept first centres the rest
    argument = say(
        "The log-likelihood is a constant minus a sum of squares that are linear in {}. So it is concave in "
        "them, and a solution of the normal equations is its highest point.",
        listed(params),
    )
    remark = say("If the regressors are collinear, the solution is not unique.")
    if len(params) > 2:
        lines = _in_matrices(params, target, design, weight)
        step = Step("Normal equations", lines)
        return Move({p: p for p in params}, (step,), (argument,), (remark,), answer=lines[-1:])

    def cross(u: sp.Expr, v: sp.Expr) -> sp.Expr:
        return tidy(total(weight * u * v, whole.size))

    (a, b), (_, d) = gram = [[cross(u, v) for v in design] for u in design]
    e, f = right = [cross(u, target) for u in design]
    values = dict(
        zip(params, ((d * e - b * f) / (a * d - b**2), (a * f - b * e) / (a * d - b**2)), strict=True)
    )
    equations = [
        (chain(u * params[0] + v * params[1], "=", w),) for (u, v), w in zip(gram, right, strict=True)
    ]
    solved = [(chain(p, "=", value),) for p, value in values.items()]
    lines = (
        say("The score equations of {} are linear:", listed(params)),
        *equations,
        say("By Cramer's rule,"),
        *solved,
    )
    return Move(values, (Step("Normal equations", lines),), (argument,), (remark,))


def _in_matrices(
    params: list[sp.Symbol], target: sp.Expr, design: list[sp.Expr], weight: sp.Expr
) -> tuple[Line, ...]:
    gram, right = ("XᵀX", "Xᵀz") if weight == 1 else ("XᵀWX", "XᵀWz")
    weights = say(", and W the diagonal matrix of the {}", weight) if weight != 1 else ()
    return (
        say(
            "Let X be the matrix whose row i is ({}), z the column of the {}{}.",
            listed(design, ", "),
            target,
            weights,
        ),
        say(
            f"The score equations of b = ({{}}) are then the normal equations {gram}·b = {right}, so",
            listed(params, ", "),
        ),
        say(f"({{}}) = ({gram})⁻¹{right}", listed([Hat(p) for p in params], ", ")),
    )
