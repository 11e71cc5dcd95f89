"""From a density and options to a Model."""

from __future__ import annotations

from dataclasses import replace
from typing import Unpack

import sympy as sp

from symmle.model.conditions import with_signs
from symmle.model.draft import draft
from symmle.model.model import Model
from symmle.model.options import Density, ModelOptions
from symmle.model.request import conditions_of, plain, request_of
from symmle.model.roles import names_in, variable_choices
from symmle.notation.read import read_density
from symmle.notation.reading import Reading


def build_model(density: Density, **options: Unpack[ModelOptions]) -> Model:
    """Return the model that the density and the options describe."""
    if isinstance(density, Model):
        return density
    request = request_of(options)
    reading = (
        Reading(density) if isinstance(density, sp.Expr) else read_density(str(density), request.names)[0]
    )
    expr = plain(reading.expr, request.names)
    names = (*request.names, *names_in(expr))
    conditions = conditions_of((*request.support, *reading.conditions, *request.assume), names)
    reading = replace(reading, expr=expr, conditions=conditions)
    return with_signs(draft(reading, variable_choices(reading, request)[0][0], request))
