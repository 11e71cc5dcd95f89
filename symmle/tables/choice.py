"""Which of a table's columns stands for each name in the model."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from symmle.errors import SymmleError
from symmle.tables.cells import counts_up, is_logical, is_text, is_value, quoted
from symmle.tables.layout import Layout, names_match

POOL = "all"
_LABEL_NAME = re.compile(
    r"|unnamed: ?0|__index_level_\d+__|index|id|row[._ ]?(names?|id)?|obs|n[or]\.?|#", re.I
)


def pools_cells(layout: Layout, wanted: Sequence[str], given: Mapping[str, str]) -> bool:
    """Tell whether every cell is an observation: on request, or when the data are all on one line."""
    if len(wanted) > 1:
        return False
    if wanted[0] in given:
        return given[wanted[0]] == POOL and not _matches(layout, POOL)
    return len(layout.body) == 1 and layout.body[0].width > sum(map(bool, layout.names)) + layout.row_names


def choose_columns(
    layout: Layout, wanted: Sequence[str], given: Mapping[str, str], may_guess: bool
) -> tuple[dict[str, int], list[str]]:
    """Return each name's position, and a note if the first name was given the only column left for it."""
    found = {name: _position(layout, given.get(name, name)) for name in wanted}
    positions = {name: position for name, position in found.items() if position is not None}
    free = [j for j in data_columns(layout) if j not in positions.values()]
    first, notes = wanted[0], []
    if first not in given and may_guess:
        if first in positions and free and _is_stray_index(layout, positions[first], first):
            raise SymmleError(
                f"the column {describe(layout, positions[first])} only numbers the rows. "
                f"Pick the data with --column; the columns are {_listing(layout)}."
            )
        if first not in positions and len(free) == 1:
            positions[first] = free[0]
            if len(layout.names) > 1 or layout.header is not None:
                notes.append(f"Read {first} from the column {describe(layout, free[0])}.")
    for name in wanted:
        if name not in positions:
            raise SymmleError(_not_found(layout, name, given.get(name), alone=len(wanted) == 1 and may_guess))
    return {name: positions[name] for name in wanted}, notes


def data_columns(layout: Layout) -> list[int]:
    """Return the columns that are neither text nor labels of the rows."""
    found = []
    for position, name in enumerate(layout.names):
        cells = layout.column(position)
        values, texts = sum(map(is_value, cells)), sum(map(is_text, cells))
        holds_data = values >= texts if name else values >= max(1, texts)
        if (holds_data or is_logical(cells) or len(layout.names) == 1) and not _labels_rows(layout, position):
            found.append(position)
    return found


def describe(layout: Layout, position: int) -> str:
    return quoted(layout.names[position]) if layout.names[position] else str(position + 1)


def _matches(layout: Layout, name: str) -> list[int]:
    exact = [j for j, header in enumerate(layout.names) if header == name]
    return exact or [j for j, header in enumerate(layout.names) if names_match(header, name)]


def _position(layout: Layout, name: str) -> int | None:
    matches = _matches(layout, name)
    if len(matches) > 1:
        numbers = " and ".join(str(j + 1) for j in matches[:2])
        raise SymmleError(
            f"columns {numbers} are both called {quoted(name)}. Give --column the number of one."
        )
    if matches:
        return matches[0]
    return int(name) - 1 if re.fullmatch(r"[1-9]\d{0,8}", name) and int(name) <= len(layout.names) else None


def _labels_rows(layout: Layout, position: int) -> bool:
    """Tell whether a column is R's row names, a pandas index or a serial number."""
    name = layout.names[position]
    if layout.header is None or len(layout.names) == 1 or not _LABEL_NAME.fullmatch(name):
        return False
    return position == 0 if not name else len(set(layout.column(position))) == len(layout.body)


def _is_stray_index(layout: Layout, position: int, name: str) -> bool:
    """R calls the row numbers X when it reads a file back in, and X would match the variable x."""
    return layout.names[position] == "X" != name and counts_up(layout.column(position))


def _listing(layout: Layout) -> str:
    shown = [describe(layout, j) for j, name in enumerate(layout.names) if name or layout.header is None]
    return ", ".join(shown[:20]) + (", …" if len(shown) > 20 else "")


def _not_found(layout: Layout, name: str, header: str | None, alone: bool) -> str:
    if header is not None:
        return f"there is no column {quoted(header)}. The columns are {_listing(layout)}."
    if layout.header is None:
        pool = f", or pass --column {POOL} if every number is one observation" if alone else ""
        return (
            f"it has {len(layout.names)} column(s) and no header. "
            f"Say which one holds {name} by its number, as in --column {name}=1{pool}."
        )
    flag = "--column NAME" if alone else f"--column {name}=NAME"
    return f"no column is called {quoted(name)}. Pick one with {flag}; the columns are {_listing(layout)}."
