"""The likelihood or its profile against one parameter: a curve that breaks at its jumps, or separate points."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import sympy as sp
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from symmle.estimation.fit import Fit
from symmle.kernels.data import Array
from symmle.numeric.surface import is_whole
from symmle.plots.heights import FALL, Heights, allowed_values, window
from symmle.plots.style import BLUE, GREY, VERMILION, estimate_label, finish, height_label, method_of, typeset

EXTREME = 200
"""Past this log-likelihood, L is shown relative to its maximum, since it may leave the range of a float."""

_MOST_POINTS = 120


class Jump(NamedTuple):
    at: float
    before: float
    after: float


@np.errstate(all="ignore")
def curve(ax: Axes, fit: Fit, param: sp.Symbol, log: bool = True) -> Axes:
    heights = Heights(fit, [param])
    relative = not log and abs(heights.top) > EXTREME

    def shown(values: Array | float) -> Array:
        return np.asarray(values) if log else np.exp(np.subtract(values, heights.top * relative))

    if is_whole(fit.likelihood, param):
        x = _separate_values(fit, param)
        y = heights(x)
        floor = min(y[np.isfinite(y)]) - 0.5
        ax.vlines(x, floor if log else 0, shown(y), color=BLUE, alpha=0.3, linewidth=1)
        ax.plot(x, shown(y), "o", color=BLUE, markersize=5 if len(x) < 50 else 3)
        ax.xaxis.set_major_locator(MaxNLocator(integer=bool((x % 1 == 0).all()), steps=[1, 2, 5, 10]))
    else:
        x, y, jumps = _traced(heights, fit, param)
        floor = max(min(y[np.isfinite(y)]) - 0.3, heights.top - 1.6 * FALL)
        ax.plot(x, shown(y), color=BLUE, linewidth=2)
        ax.set_xlim(x[0], x[-1])
        for jump in jumps:
            lower, upper = shown(np.sort([jump.before, jump.after]))
            ax.plot(
                [jump.at] * 2, [floor if lower == -np.inf else lower, upper], ":", color=BLUE, linewidth=1
            )
            ax.plot(jump.at, lower, "o", color=BLUE, markerfacecolor="none", markersize=6)
            ax.plot(jump.at, upper, "o", color=BLUE, markersize=4)
        if log and (zero := y == -np.inf).sum() > 2:
            across = ax.get_xaxis_transform()
            ax.fill_between(
                x, 0, 1, where=zero, transform=across, color=GREY, alpha=0.15, lw=0, label="$L = 0$"
            )
    peak = float(shown(heights.top))
    ax.set_ylim((floor, peak + 0.07 * (peak - floor)) if log else (-0.03 * peak, 1.07 * peak))
    _mark_estimate(ax, fit, param, peak, float(x[-1] - x[0]))
    return finish(ax, typeset(param), height_label(fit, [param], log, relative))


def _mark_estimate(ax: Axes, fit: Fit, param: sp.Symbol, peak: float, width: float) -> None:
    value = fit.maximum.point[param]
    label = f"{method_of(fit)}: {estimate_label(param, value, width)}"
    ax.plot([value] * 2, [ax.get_ylim()[0], peak], "--", color=VERMILION, linewidth=1.2, zorder=1.5)
    ax.plot(value, peak, "o", color=VERMILION, markersize=7, clip_on=False, zorder=4, label=label)
    if ends := fit.maximum.intervals.get(param):
        ax.plot(ends, [peak] * 2, color=VERMILION, linewidth=3, zorder=3, label="all equally likely")


def _separate_values(fit: Fit, param: sp.Symbol) -> Array:
    choices = allowed_values(fit, param)[2]
    if len(choices):
        return choices
    (left, right), estimate = window(fit, param), fit.maximum.point[param]
    stride = np.ceil((right - left + 1) / _MOST_POINTS)
    return estimate + stride * np.arange(
        np.ceil((left - estimate) / stride), (right - estimate) // stride + 1
    )


def _traced(heights: Heights, fit: Fit, param: sp.Symbol) -> tuple[Array, Array, list[Jump]]:
    """Return points along the curve, with NaN between the two sides of each jump."""
    grid = np.linspace(*window(fit, param), max(25, heights.affordable(600, 80)))
    x = np.union1d(grid, [fit.maximum.point[param], *fit.maximum.intervals.get(param, ())])
    y = heights(x)
    sides, levels = _steepest(heights, x, y)
    x, y, jumps = np.append(x, sides), np.append(y, levels), []
    for (left, right), (before, after) in zip(sides.T, levels.T, strict=True):
        is_seen = max(before, after) > heights.top - 1.6 * FALL
        if is_seen and abs(before - after) > 0.01:
            jumps.append(Jump((left + right) / 2, before, after))
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    places = np.searchsorted(x, [jump.at for jump in jumps])
    return np.insert(x, places, [jump.at for jump in jumps]), np.insert(y, places, np.nan), jumps


def _steepest(heights: Heights, x: Array, y: Array) -> tuple[Array, Array]:
    """Narrow each step of the grid that stands out from its neighbours: a jump is what stays after that."""
    rises = np.nan_to_num(np.abs(np.diff(y)), posinf=1e300)
    slopes = np.pad(rises / np.diff(x), 1, mode="reflect")
    (steps,) = np.nonzero((slopes[1:-1] > 3 * np.minimum(slopes[:-2], slopes[2:])) & (rises > 0.01))
    steps = steps[np.argsort(-rises[steps])[: max(2, heights.affordable(200, 4))]]
    sides, levels, each = (
        np.array([x[steps], x[steps + 1]]),
        np.array([y[steps], y[steps + 1]]),
        range(len(steps)),
    )
    for _ in range(24 if len(steps) else 0):
        middle = sides.mean(axis=0)
        level = heights(middle)
        gaps = np.abs(np.exp(levels - heights.top) - np.exp(level - heights.top))
        replaced = (gaps[1] < gaps[0]).astype(int)
        sides[replaced, each], levels[replaced, each] = middle, level
    return sides, levels
