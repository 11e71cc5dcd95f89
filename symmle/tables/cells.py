"""One cell as a number: decimal marks, thousands separators, TRUE and FALSE, and missing values."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Cell = str | float
"""Text is stripped. Spreadsheets and Parquet hold numbers that need no reading."""

MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing", ".", "-", "–", "—", "?"}
)
_LOGICAL = {
    **dict.fromkeys(("true", "t", "yes", "y", "wahr", "vrai", "verdadero"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "falsch", "faux", "falso"), 0.0),
}
_OTHER_MARK = {".": ",", ",": "."}
_GAPS = " '’\u00a0\u2009\u202f"
_PLAIN = {
    ".": re.compile(r"[-+−]?(\d+(\.\d*)?|\.\d+)([eE][-+−]?\d+)?"),
    ",": re.compile(r"[-+−]?(\d+(,\d+)?|,\d+)([eE][-+−]?\d+)?"),
    "": re.compile(r"[-+−]?\d+"),
}
_GROUPED = {
    mark: re.compile(rf"[-+−]?[1-9]\d?\d?(?P<gap>[{other}{_GAPS}])\d\d\d((?P=gap)\d\d\d)*([{mark}]\d+)?")
    for mark, other in _OTHER_MARK.items()
}


@dataclass(frozen=True)
class Style:
    """How one column writes its numbers."""

    decimal: str = "."
    """Empty when nothing tells whether 1.234 is above a thousand: only whole numbers are then read."""

    grouped: bool = False
    """Whether the other mark is known to separate thousands."""

    logical: bool = False

    def read(self, cell: Cell) -> float:
        """Return the cell's value, or NaN if it has none in this style."""
        if not isinstance(cell, str):
            return cell
        if self.logical:
            return _LOGICAL.get(cell.lower(), math.nan)
        if not _PLAIN[self.decimal].fullmatch(cell):
            groups = self.decimal and _GROUPED[self.decimal].fullmatch(cell)
            if not groups or not (self.grouped or groups["gap"] in _GAPS):
                return math.nan
            cell = cell.replace(groups["gap"], "")
        return float(cell.replace(",", ".").replace("−", "-"))


def readings(cell: Cell) -> dict[str, float]:
    """Return the cell's value under each decimal mark that makes it a number."""
    values = {mark: Style(mark, grouped=True).read(cell) for mark in _OTHER_MARK}
    return {mark: value for mark, value in values.items() if not math.isnan(value)}


def is_missing(cell: Cell) -> bool:
    return cell.lower() in MISSING if isinstance(cell, str) else math.isnan(cell)


def is_number(cell: Cell) -> bool:
    if not isinstance(cell, str):
        return not math.isnan(cell)
    return any(_PLAIN[mark].fullmatch(cell) or _GROUPED[mark].fullmatch(cell) for mark in _OTHER_MARK)


def is_logical(cells: Iterable[Cell]) -> bool:
    """Tell whether the cells hold nothing but words such as TRUE and FALSE."""
    words = {str(cell).lower() for cell in cells if not is_missing(cell)}
    return bool(words) and words <= _LOGICAL.keys()


def is_value(cell: Cell) -> bool:
    """Tell whether the cell is data on its own evidence. A single letter is more likely a column's name."""
    return is_number(cell) or (len(str(cell)) > 1 and str(cell).lower() in _LOGICAL)


def is_text(cell: Cell) -> bool:
    return not is_value(cell) and not is_missing(cell)


def counts_up(cells: Sequence[Cell]) -> bool:
    """Tell whether the cells are 0, 1, 2, … or 1, 2, 3, …"""
    values = [Style("").read(cell) for cell in cells]
    return any(values == list(range(first, first + len(values))) for first in (0, 1))


def style_of(column: Sequence[Cell], table: Iterable[Cell], decimal: str | None, semicolons: bool) -> Style:
    """Return the style that the column proves or, failing that, the one that the rest of the table proves."""
    if is_logical(column):
        return Style(logical=True)
    if decimal:
        return Style(decimal, grouped=True)
    texts = [cell for cell in column if isinstance(cell, str)]
    if proved := _proved_style(texts) or _proved_style(table):
        return proved
    # 1.234 has a decimal point, unless the file looks continental or holds whole numbers such as 560 too.
    dotted = any("." in text and is_number(text) for text in texts)
    whole = any(len(text) in (2, 3) and text.isdecimal() for text in texts)
    return Style("" if dotted and (semicolons or whole) else ".")


def _proved_style(cells: Iterable[Cell]) -> Style | None:
    """Return the style of the cells that are numbers under one decimal mark only."""
    proofs: dict[str, list[str]] = {mark: [] for mark in _OTHER_MARK}
    for cell in cells:
        if isinstance(cell, str) and len(marks := readings(cell)) == 1:
            proofs[next(iter(marks))].append(cell)
    mark = max(proofs, key=lambda m: len(proofs[m]))
    if not proofs[mark]:
        return None
    return Style(mark, grouped=any(_OTHER_MARK[mark] in cell for cell in proofs[mark]))


def quoted(cell: Cell) -> str:
    """Return the cell as a message shows it: short, and with no control characters."""
    text = cell if isinstance(cell, str) else f"{cell:.15g}"
    shown = "".join(c if c.isprintable() else " " for c in text[:40])
    return f'"{shown}…"' if len(text) > 40 else f'"{shown}"'


def doubt_about(cell: Cell) -> str | None:
    """Return what is unclear about a cell that is a number in some style, though not in its column's."""
    values = {mark: value for mark, value in readings(cell).items() if math.isfinite(value)}
    if len(values) == 2:
        return (
            f"{quoted(cell)} may be {values['.']:.15g} or {values[',']:.15g}. "
            'Pass --decimal "." for the first reading, or --decimal "," for the second.'
        )
    if values:
        return (
            f"{quoted(cell)} is not written like the numbers before or around it. "
            f'Correct it, or pass --decimal "{next(iter(values))}" if that is the decimal mark throughout.'
        )
    return None
