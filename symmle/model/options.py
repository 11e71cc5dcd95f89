"""What a user can say about a model. Whatever is left out, or is None, is inferred."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    import sympy as sp

    from symmle.model.model import Model

Density: TypeAlias = "str | sp.Expr | Model | Sequence[str | sp.Expr]"
"""A list holds one density for each independent sample."""

Names: TypeAlias = "str | sp.Symbol | Sequence[str | sp.Symbol]"
Conditions: TypeAlias = "str | sp.Basic | Sequence[str | sp.Basic]"


class ModelOptions(TypedDict, total=False):
    var: Names | None
    """The observed variable. Several make a joint density, or name one for each sample."""

    params: Names | None
    """What to estimate. Other names are known constants."""

    known: Names | Mapping[Any, Any] | None
    """Constants. Names stay symbolic; a mapping gives values, with None for one that stays symbolic."""

    covariates: Names | None
    support: Conditions | None
    discrete: bool | None
    assume: Conditions | None

    normalize: bool
    """Divide the expression by its total mass."""

    kernel: bool
    """Factors free of the parameters were left out on purpose."""

    truncate: Conditions | None
    """Only values that meet this condition could be observed."""

    given: Literal["density", "cdf", "survival"] | None
    """Which function the expression is."""
