"""A fit as a small table, and as JSON."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import sympy as sp

from symmle.notation.labels import LOGLIK, named
from symmle.notation.prose import chain, listed, say
from symmle.report import models
from symmle.report.as_json import jsonable
from symmle.report.document import Block, Document, Remark, Run, Section, Table

if TYPE_CHECKING:
    from symmle.estimation.fit import Fit

_STATUS = {
    "global": "This is the global maximum.",
    "boundary": "The maximum is on an edge of the support or of the parameter space.",
    "searched": "This is the highest point that a numerical search found.",
    "local": "This is only a local maximum: elsewhere the likelihood grows without bound.",
}


def document(fit: Fit) -> Document:
    sheet = [(name, value, fit.se[name]) for name, value in fit.estimates.items()]
    sections = models.section(fit.likelihood.model), section(fit)
    return Document("Maximum-likelihood fit", sections, (("parameter", "estimate", "se"), *sheet))


def number(value: float | None) -> Run:
    """Return a table's cell, which is a dash where there is no number."""
    return ("–",) if value is None or math.isnan(value) else (sp.Float(value),)


def section(fit: Fit) -> Section:
    maximum = fit.maximum
    rows = tuple(
        ((p,), number(value), ("fixed",) if p in fit.fixed else number(fit.se[p.name]))
        for p, value in maximum.point.items()
    )
    figures = [
        chain(sp.Symbol("n"), "=", fit.n),
        chain(named(LOGLIK), "=", fit.loglik),
        chain(named("AIC"), "=", fit.aic),
        chain(named("BIC"), "=", fit.bic),
    ]
    blocks: list[Block] = [
        Table((("parameter",), ("estimate",), ("std. error",)), rows, "lrr"),
        listed(figures, last=", "),
        (_STATUS[fit.status],),
    ]
    for p, (low, high) in maximum.intervals.items():
        ends = chain(low, "<=", p, "<=", high)
        blocks.append(say("Every {} does equally well; the estimate is the midpoint.", ends))
    if lacking := [p for p in maximum.point if fit.se[p.name] is None and p not in fit.fixed]:
        blocks.append(
            Remark(say("No standard error for {}: the usual theory does not hold.", listed(lacking)))
        )
    blocks += (Remark((note,)) for note in maximum.notes)
    return Section("Fit", tuple(blocks), "answer")


def to_dict(fit: Fit) -> dict[str, Any]:
    return jsonable(
        {
            "estimates": fit.estimates,
            "se": fit.se,
            "loglik": fit.loglik,
            "n": fit.n,
            "status": fit.status,
            "aic": fit.aic,
            "bic": fit.bic,
            "fixed": list(fit.fixed),
            "maximisers": fit.maximisers,
            "notes": fit.maximum.notes,
            "model": models.to_dict(fit.likelihood.model),
        }
    )
