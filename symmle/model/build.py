"""From a density and options to a Model: the choice among readings, and among names for the variable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack

import sympy as sp

from symmle.errors import SymmleError
from symmle.model.conditions import with_signs
from symmle.model.draft import draft
from symmle.model.model import Model
from symmle.model.options import Density, ModelOptions
from symmle.model.readings import readings_of
from symmle.model.request import Request, request_of
from symmle.model.roles import variable_choices
from symmle.model.settle import settle
from symmle.notation.prose import say
from symmle.notation.reading import Reading


def build_model(density: Density, **options: Unpack[ModelOptions]) -> Model:
    """Return the model that the density and the options describe, with the rest inferred."""
    request = request_of(options)
    if isinstance(density, Model):
        if request != request_of({}):
            raise SymmleError("a Model already holds its options. Pass the density itself to change them.")
        return density
    return with_signs(_choose(readings_of(density, request), request))


def _choose(readings: Sequence[Reading], request: Request) -> Model:
    """Return the first reading that is a density, or else the first whose wrong mass does no harm."""
    outcomes: list[Model | SymmleError] = []
    for reading in readings:
        for outcome in _outcomes(reading, request):
            if isinstance(outcome, Model) and outcome.law.proper:
                note = say("The text can be read in more than one way. This reading is a density.")
                return replace(outcome, notes=(note, *outcome.notes)) if reading != readings[0] else outcome
            outcomes.append(outcome)
    best = next((outcome for outcome in outcomes if isinstance(outcome, Model)), outcomes[0])
    if isinstance(best, SymmleError):
        raise best
    return best


def _outcomes(reading: Reading, request: Request) -> Iterator[Model | SymmleError]:
    """Yield what comes of each choice of the variable, the likeliest first."""
    for group in variable_choices(reading, request):
        outcomes = [_attempt(reading, variables, request) for variables in group]
        found = [outcome for outcome in outcomes if isinstance(outcome, Model)]
        rivals = [model for model in found if model.law.proper] or found
        if len(rivals) > 1:
            names = " or ".join(model.law.var.name for model in rivals)
            yield SymmleError(f"the variable could be {names}. Name it with --var.")
            return
        yield from rivals or outcomes


def _attempt(reading: Reading, variables: tuple[str, ...], request: Request) -> Model | SymmleError:
    stated = any(condition.has(*map(sp.Symbol, variables)) for condition in reading.conditions)
    try:
        return settle(draft(reading, variables, request), request, stated)
    except SymmleError as error:
        return error
