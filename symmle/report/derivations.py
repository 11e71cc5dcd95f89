"""A derivation as a document, and as JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import mpmath
import sympy as sp

from symmle.notation.labels import LIKELIHOOD, LOGLIK, named
from symmle.notation.print_text import to_text
from symmle.notation.prose import Step, chain, say
from symmle.report import fits, models
from symmle.report.as_json import jsonable
from symmle.report.as_latex import body
from symmle.report.document import Document, Remark, Section, numbered

if TYPE_CHECKING:
    from symmle.estimation.fit import Fit
    from symmle.properties.finding import Finding
    from symmle.symbolic.derivation import Derivation

Evaluation = tuple[Mapping[Any, float], float]
"""Values for the parameters, by name or by symbol, and the log-likelihood there."""

_CERTAINTY = {
    "proved": "Proved to be the global maximum.",
    "checked": "Checked numerically on test samples, but not proved.",
}


def document(
    derivation: Derivation,
    fit: Fit | None = None,
    at: Sequence[Evaluation] = (),
    findings: Sequence[Finding] = (),
) -> Document:
    title = "MAP" if _has_prior(derivation) else "MLE"
    sections = [
        models.section(derivation.loglik.model),
        *numbered(derivation.steps),
        Section(title, (*derivation.answer, *_certainty(derivation)), "answer"),
        *([fits.section(fit)] if fit else []),
        *(_evaluated(*evaluation) for evaluation in at),
        *(Section(step.title, step.lines) for finding in findings for step in finding.steps),
    ]
    return Document("Maximum-likelihood estimation", tuple(sections))


def _certainty(derivation: Derivation) -> tuple[Remark, ...]:
    """Say how far a complete answer can be trusted. The steps say it of a partial one."""
    if derivation.certainty and derivation.kind in ("closed", "order", "interval"):
        return (Remark((_CERTAINTY[derivation.certainty],)),)
    return ()


def _has_prior(derivation: Derivation) -> bool:
    return any(part.role == "prior" for part in derivation.loglik.parts)


def _evaluated(point: Mapping[Any, float], loglik: float) -> Section:
    values = [sp.Float(value) for value in point.values()]
    place = ", ".join(to_text(chain(sp.Symbol(str(k)), "=", v)) for k, v in zip(point, values, strict=True))
    height = sp.Float(mpmath.exp(loglik))  # a float would underflow
    sides = chain(named(LIKELIHOOD, *values), "=", height), chain(named(LOGLIK, *values), "=", loglik)
    return Section(f"At {place}", (say("{} and {}", *sides),))


def to_dict(
    derivation: Derivation,
    fit: Fit | None = None,
    at: Sequence[Evaluation] = (),
    findings: Sequence[Finding] = (),
) -> dict[str, Any]:
    further = [step for finding in findings for step in finding.steps]
    steps = (*derivation.steps, Step("Answer", derivation.answer), *further)
    result = {
        "model": models.to_dict(derivation.loglik.model),
        "kind": derivation.kind,
        "mle": {**derivation.formulas, **(derivation.intervals if derivation.kind == "interval" else {})},
        "certainty": derivation.certainty,
        "loglik": derivation.loglik.textbook,
        "score": derivation.score,
        "steps": [_step(step) for step in steps],
    }
    if fit:
        result["fit"] = fits.to_dict(fit)
    if at:
        result["at"] = [{"params": p, "likelihood": float(mpmath.exp(v)), "loglik": v} for p, v in at]
    for finding in findings:
        for key, value in finding.results.items():
            shared = isinstance(value, Mapping) and key in result  # as each --tau adds to "tau"
            result[key] = {**result[key], **value} if shared else value
    return jsonable(result)


def _step(step: Step) -> dict[str, str]:
    text = "\n".join(map(to_text, step.lines))
    return {"title": step.title, "text": text, "latex": body(Section(step.title, step.lines))}
