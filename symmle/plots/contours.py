"""Filled contours of the likelihood over two parameters."""

from __future__ import annotations

from math import isqrt

import numpy as np
import sympy as sp
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from symmle.estimation.fit import Fit
from symmle.plots.heights import FALL, Heights, window
from symmle.plots.style import VERMILION, estimate_label, finish, height_label, method_of, typeset


@np.errstate(all="ignore")
def contours(ax: Axes, fit: Fit, params: list[sp.Symbol], log: bool = True) -> Axes:
    """The axes stay blank where the likelihood is zero."""
    heights, point = Heights(fit, params), [fit.maximum.point[p] for p in params]
    side = max(15, isqrt(heights.affordable(200**2, 25**2)))
    x, y = (np.union1d(np.linspace(*window(fit, p), side), at) for p, at in zip(params, point, strict=True))
    z = np.ma.masked_invalid(heights(x[None, :], y[:, None]))
    if log:
        levels = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(heights.top - 2 * FALL, heights.top)
        levels = np.append(levels[levels < heights.top], max(levels[-1], heights.top + 1e-6))
        filled = ax.contourf(
            x, y, z, levels, cmap="viridis", extend="both" if z.max() > levels[-1] else "min"
        )
    else:
        shares = np.ma.minimum(np.ma.exp(z - heights.top), 1.0)
        filled = ax.contourf(x, y, shares, np.linspace(0, 1, 11), cmap="viridis")
    filled.set_edgecolor("face")  # PDF and SVG viewers would show seams between the bands
    filled.set_linewidth(0.3)
    scale = ax.figure.colorbar(filled, ax=ax, label=height_label(fit, params, log, relative=not log))
    scale.outline.set_visible(False)  # type: ignore[operator]
    values = (
        estimate_label(p, at, float(np.ptp(axis))) for p, at, axis in zip(params, point, (x, y), strict=True)
    )
    label = f"{method_of(fit)}: {', '.join(values)}"
    ax.plot(*point, "o", color=VERMILION, markeredgecolor="white", markersize=8, clip_on=False, label=label)
    return finish(ax, *map(typeset, params))
