"""From a density and options to a Model: the choice among readings, and among names for the variable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack

import sympy as sp

from symmle.budget import if_quick
from symmle.errors import SymmleError
from symmle.model.conditions import with_signs
from symmle.model.criticals import is_even
from symmle.model.cumulative import tail_fits
from symmle.model.draft import draft
from symmle.model.model import Model
from symmle.model.options import Density, ModelOptions
from symmle.model.readings import versions_of
from symmle.model.request import Request, request_of
from symmle.model.rescaling import normalized, truncated
from symmle.model.roles import variable_choices
from symmle.model.samples import merged
from symmle.model.settle import Stated, settle
from symmle.model.substitution import greater
from symmle.model.version import Version
from symmle.notation.labels import Hat
from symmle.notation.prose import Line, say

_SECONDS = 20


def build_model(density: Density, **options: Unpack[ModelOptions]) -> Model:
    """Return the model that the density and the options describe, with the rest inferred."""
    request = request_of(options)
    if isinstance(density, Model):
        if request != request_of({}):
            raise SymmleError("a Model already holds its options. Pass the density itself to change them.")
        return density
    if not isinstance(density, list | tuple):
        return _single(versions_of(density, request), request)
    if len(density) == 1:
        return build_model(density[0], **options)
    return merged(density, request, _single)


def _single(versions: Sequence[Version], request: Request) -> Model:
    chosen = if_quick(_SECONDS, lambda: _choose(versions, request))
    if chosen is None:
        raise SymmleError(
            f"checking that this is a density took over {_SECONDS} seconds. Write it more simply."
        )
    version, model = chosen
    model = with_signs(model)
    if request.normalize and not model.law.proper:
        model = normalized(model)
    return truncated(model, version.truncate) if version.truncate else model


def _choose(versions: Sequence[Version], request: Request) -> tuple[Version, Model]:
    """Return the first version that is a density, or else the first whose wrong mass does no harm."""
    harmless: list[tuple[Version, Model]] = []
    errors: list[SymmleError] = []
    for version in versions:
        for outcome in _outcomes(version, request):
            if isinstance(outcome, SymmleError):
                errors.append(outcome)
            elif not outcome.law.proper:
                harmless.append((version, outcome))
            elif version.reading.expr == versions[0].reading.expr:
                return version, outcome
            else:
                note = say(
                    "The text can be read in more than one way. This reading is the one that is a density."
                )
                return version, replace(outcome, notes=(note, *outcome.notes))
    if not harmless:
        raise errors[0]
    return harmless[0]


def _outcomes(version: Version, request: Request) -> Iterator[Model | SymmleError]:
    """Yield what comes of each choice of the variable, the likeliest first."""
    for group in variable_choices(version.reading, request):
        outcomes = [_attempt(version, variables, request) for variables in group]
        found = [outcome for outcome in outcomes if isinstance(outcome, Model)]
        rivals = [model for model in found if model.law.proper] or found
        if len(rivals) > 1:
            names = " or ".join(model.law.var.name for model in rivals)
            raise SymmleError(f"the variable could be {names}. Name it with --var.")
        yield from rivals or outcomes


def _attempt(version: Version, variables: tuple[str, ...], request: Request) -> Model | SymmleError:
    on_variables = any(c.has(*map(sp.Symbol, variables)) for c in version.reading.conditions)
    stated: Stated = (
        "not" if not on_variables else "loosely" if version.loose and not request.support else "exactly"
    )
    try:
        model = settle(draft(version, variables, request), request, stated)
    except SymmleError as error:
        prefix = f"the density worked out from this {version.function} fails a check: "
        return error if version.given == "density" else SymmleError(f"{prefix}{error}")
    if version.given != "density" and not tail_fits(with_signs(model).law):
        return SymmleError(f"this is no {version.function}: it must run between 0 and 1 over the support.")
    return replace(model, notes=(*model.notes, *_mirror_notes(model, version)))


def _mirror_notes(model: Model, version: Version) -> Iterator[Line]:
    """Own up to each parameter that was said to be any real number, and is kept positive all the same."""
    for param in model.params:
        real = any(c.has(param) and c.has(-sp.oo, sp.S.Reals) for c in version.reading.conditions)
        if real and model.ranges[param].low == 0 and is_even(model.law, param):
            yield say(
                "{} and {} give the same density, so only {} is treated. If {} is an MLE, so is {}.",
                *(param, -param, greater(param, sp.S.Zero), Hat(param), -Hat(param)),
            )
