"""From the outcomes of a search to a maximum with its status, or to the reason that there is none."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from symmle.errors import NoMaximum
from symmle.numeric.box import Box
from symmle.numeric.maximum import Maximum, Status
from symmle.numeric.outcome import Outcome, decisive, highest
from symmle.numeric.terrain import Terrain


def conclusion(terrain: Terrain, outcomes: list[Outcome], concave: bool) -> Maximum:
    params = terrain.atlas.loglik.params
    names = [param.name for param in params]
    best = decisive(outcomes)
    found = (highest(o for o in outcomes if o.kind == kind) for kind in ("spike", "limit"))
    escapes = [o for o in found if o and (best.kind != "peak" or o.above(best))]
    if best.kind != "peak":
        raise NoMaximum(_refusal(names, [o for o in escapes if o is best or o.goes]))
    status: Status = "boundary" if best.edges else "local" if escapes else "global" if concave else "searched"
    irregular = best.edges | best.kinks | best.loose | set(best.intervals)
    irregular |= set(np.flatnonzero(terrain.whole).tolist())
    return Maximum(
        dict(zip(params, (best.point + 0.0).tolist(), strict=True)),
        status,
        frozenset(params[index] for index in irregular),
        {params[index]: ends for index, ends in best.intervals.items()},
        tuple(_notes(terrain, best, escapes, outcomes)),
        fixed=frozenset(params[index] for index in terrain.held),
    )


def _listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def _number(value: float) -> str:
    return f"{value + 0.0:.7g}".replace("inf", "infinity")


def _path(names: list[str], outcome: Outcome) -> str:
    if not outcome.goes:
        where = (
            "as an edge or kink of the density meets an observation, for one at" if outcome.edges else "at"
        )
        return f"{where} {_point(names, outcome)}"
    return "as " + _listed(f"{names[i]} goes to {_number(end)}" for i, end in sorted(outcome.goes.items()))


def _point(names: list[str], outcome: Outcome) -> str:
    return ", ".join(f"{name} = {_number(value)}" for name, value in zip(names, outcome.point, strict=True))


def _escapes(names: list[str], escapes: list[Outcome]) -> str:
    verbs = {"spike": "grows without bound", "limit": "keeps rising"}
    return ", and it ".join(f"{verbs[outcome.kind]} {_path(names, outcome)}" for outcome in escapes)


def _refusal(names: list[str], escapes: list[Outcome]) -> str:
    culprits = sorted({index for outcome in escapes for index in outcome.goes or outcome.edges})
    return (
        f"the likelihood has no maximum: it {_escapes(names, escapes)}. Restrict or fix "
        f"{_listed([names[index] for index in culprits] or names)}, or use a simpler model for these data."
    )


def _notes(terrain: Terrain, best: Outcome, escapes: list[Outcome], outcomes: list[Outcome]) -> Iterable[str]:
    names = [param.name for param in terrain.atlas.params]
    if escapes:
        yield f"This is the highest peak found, but the likelihood is higher elsewhere: it {_escapes(names, escapes)}."
    if best.loose:
        loose = _listed(names[index] for index in sorted(best.loose))
        yield f"These data do not determine {loose}: other values give the same likelihood."
    elif not best.intervals:
        for other in (o for o in outcomes if o is not best):
            if other.kind == "peak" and not best.above(other) and _apart(terrain.box, best, other):
                yield f"The likelihood is just as high at {_point(names, other)}."
                break


def _apart(box: Box, one: Outcome, other: Outcome) -> bool:
    return not np.allclose(box.travel(one.point), box.travel(other.point), rtol=0, atol=1e-2)
