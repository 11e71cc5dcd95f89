"""The density and the flags that describe a model, which are the library's options of the same names."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from symmle.cli.command import Flags, flag

if TYPE_CHECKING:
    from symmle.model.model import Model


def _model(density: str, also: tuple[str, ...], labels: list[str], **options: Any) -> Model:
    from symmle.model.build import build_model

    given = {name: value for name, value in options.items() if value not in (None, ())}
    return build_model([density, *also] if also else density.strip(), labels, **given)


def _list(name: str, metavar: str, help: str) -> click.Option:
    return flag(name, metavar=metavar, multiple=True, help=help)


MODEL = Flags(
    "model",
    _model,
    [
        click.Argument(["density"]),
        _list("--var", "NAME", "The observed variable; several for a joint density."),
        _list("--params", "NAMES", "What to estimate. Other names are known constants."),
        _list("--known", "NAME[=VALUE]", "Constants, as m or m=5."),
        _list("--covariates", "NAMES", "Known values that change with the observation."),
        _list("--support", "CONDITION", 'Where the density holds, as "0 < y < theta".'),
        flag("--discrete/--continuous", default=None, help="Whether the variable takes only integers."),
        _list("--assume", "CONDITION", 'As "1/2 <= p <= 1", "a < b", "N integer" or "theta in {1, 2}".'),
        flag("--normalize", is_flag=True, help="Divide the expression by its total mass."),
        flag("--kernel", is_flag=True, help="Factors free of the parameters were left out on purpose."),
        _list("--truncate", "CONDITION", 'Only such values could be observed, as "y > 0".'),
        flag(
            "--given",
            type=click.Choice(["density", "cdf", "survival"]),
            help="Which function DENSITY is.",
        ),
        _list("--also", "DENSITY", "A further, independent sample, with a variable of its own."),
    ],
)
