"""From a draft to a model that is known to be a density: its support, its mass and its parameter space."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import sympy as sp

from symmle.errors import SymmleError
from symmle.model.complaints import no_density
from symmle.model.conditions import inferring, restrict
from symmle.model.criticals import one_turn
from symmle.model.infer_space import Space, Standard
from symmle.model.infer_support import infer_support, kinds
from symmle.model.masses import Mask, Masses, select, unusual_points, usual_points, weigh
from symmle.model.model import Model, Range
from symmle.model.probes import Points
from symmle.model.request import Request
from symmle.model.roles import binomial_sizes
from symmle.model.spans import enclosing_span
from symmle.model.substitution import less, positivity
from symmle.model.tabulator import Tabulator
from symmle.notation.prose import Line, listed, say

Stated = Literal["exactly", "loosely", "not"]
"""How conditions give the support. The assumptions of a SymPy symbol only enclose it."""


@dataclass(frozen=True)
class Weighing:
    model: Model
    tabulator: Tabulator
    points: Points
    masses: Masses

    is_density: bool
    """The mass is 1 at enough points that it is no accident of a narrow peak or a short support."""


def settle(draft: Model, request: Request, stated: Stated) -> Model:
    """Return the model with all that was left open inferred, or raise the reason why it is no density.

    If its law is not `proper`, its mass is free of the parameters, or the request allows it not to be.
    """
    options = [_with_whole_sizes(kind) for kind in kinds(draft, request.discrete)]
    if stated != "exactly" and not draft.law.support:
        options = [infer_support(options, request)]
    weighings = _weighings(options, request)
    unfinished = stated == "loosely" or not (request.kernel or any(w.masses.clear.any() for w in weighings))
    if unfinished and not (request.support or weighings[-1].is_density):
        weighings = _completed(options, request) or weighings
    if (last := weighings[-1]).is_density:
        try:
            return _narrowed(last, "unit", last.masses.equal(), request)
        except SymmleError:
            if not (request.normalize or request.kernel):
                raise
    return _improper(weighings, request)


def _weighings(options: list[Model], request: Request) -> list[Weighing]:
    """Weigh each kind of model until one is a density."""
    models = [_with_whole_ends(model) for model in options]
    weighings: list[Weighing] = []
    for points_of, tried in ((usual_points, models), (unusual_points, models[:1])):
        for index, model in enumerate(tried):
            tabulator = weighings[index].tabulator if index < len(weighings) else Tabulator(model.law)
            points = points_of(model)
            masses = weigh(tabulator, points)
            votes, dissent = masses.equal().sum(), masses.differ().sum()
            doubted = index > 0 or request.normalize or request.kernel
            is_density = bool(votes > 0 and dissent <= (0 if doubted else 3 * votes))
            weighings.append(Weighing(model, tabulator, points, masses, is_density))
            if is_density:
                return weighings
    return weighings


def _completed(options: list[Model], request: Request) -> list[Weighing]:
    """Try to supply the end that a support such as y < θ leaves out."""
    span = enclosing_span(options[0].law.support, options[0].law.var)
    if not (span.low.is_infinite or span.high.is_infinite):
        return []
    try:
        return _weighings([infer_support(options, request)], request)
    except SymmleError:
        return []


def _with_whole_sizes(model: Model) -> Model:
    """Return the model with the sizes of its binomial coefficients as integers that can be chosen from."""
    law = model.law
    if not law.discrete:
        return model
    sizes = binomial_sizes(law.density, law.variables)
    choices = sorted(law.density.atoms(sp.binomial), key=sp.default_sort_key)
    enough = [less(c.args[1], c.args[0], strict=False) for c in choices if not c.has(*law.variables)]
    enough += [positivity(size, strict=False) for size in sizes if len(size.free_symbols) > 1]
    return inferring(_as_integers(model, [name for size in sizes for name in size.free_symbols]), enough)


def _with_whole_ends(model: Model) -> Model:
    """Return the model with integers for the names in ends such as N or θ + 1, if it is discrete."""
    span = enclosing_span(model.law.support if model.law.discrete else (), model.law.var)
    ends = (*sp.Max.make_args(span.low), *sp.Min.make_args(span.high))
    whole = {name: sp.Dummy(integer=True) for name in model.ranges}
    plain = (end for end in ends if end.is_polynomial() and end.xreplace(whole).is_integer)
    return _as_integers(model, [name for end in plain for name in end.free_symbols])


def _as_integers(model: Model, names: list[sp.Symbol]) -> Model:
    roomy = (n for n, r in model.ranges.items() if n in names and not (r.high - r.low - 2).is_nonpositive)
    return inferring(model, (sp.Contains(name, sp.S.Integers, evaluate=False) for name in roomy))


def _improper(weighings: list[Weighing], request: Request) -> Model:
    """Return the model if its mass, which is not 1, does no harm."""
    for weighing in sorted(weighings, key=lambda w: w.model != weighings[0].model):
        clear = weighing.masses.clear
        if request.normalize and clear.any():
            return _lacking(_narrowed(weighing, "finite", clear, request))
        if note := _harmless_mass(weighing):
            return _lacking(_narrowed(weighing, "finite", clear, request), note)
        signed = ~weighing.masses.flawed & (weighing.masses.logs > -np.inf)
        if request.kernel and signed.any():
            note = say(
                "The expression is taken as a kernel: the likelihood is right up to a constant factor."
            )
            return _lacking(_narrowed(weighing, "signed", signed, request), note)
    first = weighings[0]
    raise no_density(first.model, first.points, first.masses)


def _harmless_mass(weighing: Weighing) -> Line | None:
    """Return a note on the mass if it does not change with the parameters."""
    model, masses = weighing.model, weighing.masses
    if masses.clear.sum() < 3:
        return None
    if (level := masses.level()) is not None:
        size = f"{np.exp(level):.5g}"
    elif constants := [name for name in weighing.points if name not in model.params]:
        row, count = int(masses.clear.argmax()), len(masses.logs)
        held = {name: np.full(count, weighing.points[name][row]) for name in constants}
        if weigh(weighing.tabulator, weighing.points | held).level() is None:
            return None
        size = "a function of the constants"
    else:
        return None
    return say(
        f"The total mass is {size}, not 1. It is free of the parameters, so the estimator is the same."
    )


def _lacking(model: Model, *notes: Line) -> Model:
    return replace(model, laws=(replace(model.law, proper=False),), notes=(*model.notes, *notes))


def _narrowed(weighing: Weighing, standard: Standard, valid: Mask, request: Request) -> Model:
    before = weighing.model
    model = Space(before, weighing.tabulator, standard).narrowed(select(weighing.points, valid))
    model = restrict(model, one_turn(model))
    if model == before and request.assume:
        return model
    cut = [name for name, stated in before.ranges.items() if _was_cut(stated, model.ranges[name])]
    notes = [
        say(
            "The expression is a density only for {}, so {} is kept to that.",
            listed(model.ranges[n].conditions(n)),
            n,
        )
        for n in cut
    ]
    guessed = model != before or all(allowed == Range() for allowed in before.ranges.values())
    return replace(
        model, inferred=model.inferred | ({"assume"} if guessed else set()), notes=(*model.notes, *notes)
    )


def _was_cut(stated: Range, found: Range) -> bool:
    return found != stated and not (stated.low.is_infinite and stated.high.is_infinite)
