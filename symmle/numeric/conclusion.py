"""From the outcomes of a search to a maximum with its status, or to the reason that there is none."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from symmle.errors import NoMaximum
from symmle.numeric.maximum import Maximum, Status
from symmle.numeric.outcome import Outcome, decisive
from symmle.numeric.terrain import Terrain


def conclusion(terrain: Terrain, outcomes: list[Outcome], concave: bool) -> Maximum:
    params = terrain.atlas.loglik.params
    names = [param.name for param in params]
    best = decisive(outcomes)
    if best.kind != "peak":
        raise NoMaximum(_refusal(names, best, outcomes))
    spike = next((o for o in outcomes if o.kind == "spike"), None)
    status: Status = "boundary" if best.edges else "local" if spike else "global" if concave else "searched"
    irregular = best.edges | best.kinks | best.loose | set(best.intervals)
    irregular |= set(np.flatnonzero(terrain.whole).tolist())
    return Maximum(
        dict(zip(params, (best.point + 0.0).tolist(), strict=True)),
        status,
        frozenset(params[index] for index in irregular),
        {params[index]: ends for index, ends in best.intervals.items()},
        tuple(_notes(names, best, spike, outcomes)),
    )


def _listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def _number(value: float) -> str:
    return f"{value + 0.0:.7g}".replace("inf", "infinity")


def _path(names: list[str], outcome: Outcome) -> str:
    if not outcome.goes:
        where = "as an edge or kink of the density meets an observation, for one at" if outcome.edges else "at"
        return f"{where} {_point(names, outcome)}"
    return "as " + _listed(f"{names[i]} goes to {_number(end)}" for i, end in sorted(outcome.goes.items()))


def _point(names: list[str], outcome: Outcome) -> str:
    return ", ".join(f"{name} = {_number(value)}" for name, value in zip(names, outcome.point, strict=True))


def _refusal(names: list[str], outcome: Outcome, outcomes: list[Outcome]) -> str:
    culprits = _listed([names[index] for index in sorted(outcome.goes or outcome.edges)] or names)
    if outcome.kind == "spike":
        return (
            f"the likelihood has no maximum: it grows without bound {_path(names, outcome)}, and it has no "
            f"peak elsewhere. Restrict or fix {culprits}, or use a model with fewer parameters."
        )
    peaks = [o for o in outcomes if o.kind == "peak" and outcome.above(o) and not o.edges]
    lesser = f" A lower peak lies at {_point(names, peaks[0])}." if peaks else ""
    return (
        f"the likelihood has no maximum: it keeps rising {_path(names, outcome)}.{lesser} "
        f"Restrict or fix {culprits}, or fit the model that this one tends to."
    )


def _notes(names: list[str], best: Outcome, spike: Outcome | None, outcomes: list[Outcome]) -> Iterable[str]:
    if spike:
        yield f"This is the highest peak found. The likelihood grows without bound {_path(names, spike)}."
    if best.loose:
        loose = _listed(names[index] for index in sorted(best.loose))
        yield f"These data do not determine {loose}: other values give the same likelihood."
    elif not best.intervals:
        for other in outcomes:
            apart = not np.allclose(other.point, best.point, rtol=1e-3, atol=1e-6 * np.abs(best.point).max())
            if other.kind == "peak" and apart and not best.above(other):
                yield f"The likelihood is just as high at {_point(names, other)}."
                break
