"""Where a table begins: titles, the header, a row of units, and the first row of data."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from symmle.errors import SymmleError
from symmle.notation.names import same_name
from symmle.tables.cells import (
    Cell,
    as_text,
    counts_up,
    holds_data,
    is_amount,
    is_date,
    is_text,
    is_value,
    quoted,
)
from symmle.tables.grid import Row

EXAMINED = 500  # rows
_DECORATION = re.compile(r"|\(.*\)|\[.*\]|[-=:]{3,}")  # a unit, or a rule under the header
_MISTYPED = re.compile(
    r"\W*\d.*|[OolI]+[.,]\d+|#.*[!?]|.*\s\d+[.,]\d+|[a-z]+\.? \d+"
    r"|(?i:[-+]?inf(inity)?|n\.? ?[ad]\.?|<? ?(bdl|lo[dq])|trace|absent|pending|unknown|not .*|below .*)"
)
"""As 1.5x, <3, O.5, #DIV/0!, about 12 and n.d.; but PM2.5 and Sample 1 are names."""


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    """One for each column, empty where it has none."""

    header: Row | None
    body: Sequence[Row]
    """The first rows of data that are not blank."""

    skipped: Sequence[Row]
    row_names: bool = False
    """The header is one cell short, since R writes no name over its row names."""

    def column(self, position: int) -> list[Cell]:
        return [row.cell(position) for row in self.body]

    def describe(self, position: int) -> str:
        return quoted(self.names[position]) if self.names[position] else str(position + 1)


def names_match(cell: Cell, name: str) -> bool:
    """Tell whether a header is the name, apart from case, spacing and the spelling of Greek letters."""
    first, second = (
        " ".join(unicodedata.normalize("NFKC", t).casefold().split()) for t in (as_text(cell), name)
    )
    return bool(first) and (first == second or same_name(first, second))


def is_comment(row: Row) -> bool:
    """Spreadsheet errors such as #N/A and labels such as #12 are not comments."""
    first = str(row.cell(0))
    return first in ("#", "##") or first.startswith(("# ", "## ", "```"))


def find_layout(head: Sequence[Row], asked: Collection[str], has_header: bool | None, unit: str) -> Layout:
    """Return the layout of a table, given its first rows and the column names that will be asked for."""
    filled = [row for row in head if not row.is_blank]
    top = next((i for i, row in enumerate(filled) if not is_comment(row)), 0)
    comments, rows = filled[:top], [row for row in filled[top:] if not is_comment(row)][:EXAMINED]
    numeric = _numeric_columns(rows)
    at = None if has_header is False else _named_header(rows, asked, numeric)
    if at is None and has_header is not False:
        at = 0 if has_header else _unnamed_header(rows, numeric, unit)
    if at is None:
        return _under_comments(comments, rows)
    start = at + 1
    while start < len(rows) and rows[start].width and _is_decoration(rows[start]):
        start += 1
    header, body, skipped = rows[at], rows[start:], [*comments, *rows[:at], *rows[at + 1 : start]]
    if not body:
        raise SymmleError("there is a header but no data under it.")
    names = tuple(map(as_text, header.cells))
    if len(names) + 1 == max(row.width for row in body) and _has_row_names(body):
        return Layout(("", *names), header, body, skipped, row_names=True)
    is_asked = any(names_match(name, wanted) for name in names for wanted in asked)
    if has_header or is_asked or len(names) >= _usual_width(body):
        return Layout(names, header, body, skipped)
    return _under_comments([*skipped, header], body)


def _usual_width(rows: Sequence[Row]) -> int:
    return sorted(row.width for row in rows)[len(rows) // 2]


def _is_decoration(row: Row) -> bool:
    return all(_DECORATION.fullmatch(str(cell)) and not re.search(r"\(\d", str(cell)) for cell in row.cells)


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Return the columns of numbers, judged by the later rows, which no title reaches."""
    if not rows:
        raise SymmleError("there is nothing in it: it is empty, or --skip left no line.")
    data = [row for row in rows if any(map(is_amount, row.cells))] or rows[1:]
    later = data[len(data) // 2 :]
    width = max((row.width for row in later), default=0)
    if numeric := [j for j in range(width) if holds_data([row.cell(j) for row in later])]:
        return numeric
    last = quoted(" ".join(map(str, rows[-1].cells)))
    if len(rows) == 1:
        raise SymmleError(f"there are no numbers, only the header {last}.")
    raise SymmleError(
        f"no column of numbers was found; it ends with {last}. "
        "Numbers must stand alone in their cells; --delimiter names an unusual separator."
    )


def _named_header(rows: Sequence[Row], asked: Collection[str], numeric: Sequence[int]) -> int | None:
    """Return the row that holds a name asked for. A title above it may hold that name too."""
    found, numbers = None, [any(is_value(row.cell(j)) for j in numeric) for row in rows]
    for index, row in enumerate(rows):
        # Only details such as "Rows,4" stand right above a header. Among data, x is a bad value.
        under_numbers = index and numbers[index - 1] and rows[index - 1].line + 1 == row.line
        if under_numbers and (not is_text(rows[0].cell(0)) or _reads_as_names(rows[0], numeric)):
            continue
        # Further down, a name counts only above numbers: elsewhere it may be a category, or y for yes.
        cells = row.cells if index == 0 and not numbers[0] else [row.cell(j) for j in numeric]
        names = [name for name in asked if not numbers[index] or (index == 0 and _is_not_position(name, row))]
        is_wider = found is None or (row.width > rows[found].width and not any(numbers[found:index]))
        if is_wider and any(names_match(cell, name) for cell in cells for name in names):
            below = {str(other.cell(j)).lower() for other in rows[index:] for j in numeric}
            found = found if index and below <= {"y", "n"} else index
    return found


def _is_not_position(name: str, row: Row) -> bool:
    return not name.isdecimal() or int(name) > len(row.cells)


def _unnamed_header(rows: Sequence[Row], numeric: Sequence[int], unit: str) -> int | None:
    """Return the last row of names above the data. A missing or mistyped first value is not a name."""

    def is_clean(row: Row) -> bool:
        cells = [row.cell(j) for j in numeric]
        return any(map(is_value, cells)) and not any(map(is_text, cells))

    first = next((i for i, row in enumerate(rows) if is_clean(row)), 1)
    words = [i for i in range(first) if _reads_as_names(rows[i], numeric)]
    while len(words) > 1 and _is_under_header(rows[words[-1]], rows[words[-2]]):
        words.pop()
    if words and rows[words[-1]].width >= _usual_width(rows[words[-1] :]):
        return words[-1]
    indexed = rows[0].cell(0) == "" and len(rows) > 2 and counts_up([row.cell(0) for row in rows[1:]])
    if indexed and counts_up(rows[0].cells[1:], [0]):  # pandas numbers the columns that have no names
        return 0
    unclear = [row for row in rows[:first] if not words and any(is_text(row.cell(j)) for j in numeric)]
    if len(rows) > first + 1 and _may_name_columns(rows[first], rows[first + 1 :], numeric):
        unclear.append(rows[first])
    if unclear:
        shown = ", ".join(quoted(cell) for cell in unclear[0].cells[:4])
        raise SymmleError(
            f"{unit} {unclear[0].line} ({shown}) may be a header or the first row of data. "
            "Pass --header or --no-header, or --skip to leave lines out."
        )
    return words[-1] if words else None


def _reads_as_names(row: Row, numeric: Sequence[int]) -> bool:
    cells = [row.cell(j) for j in numeric]
    words = [str(cell) for cell in cells if is_text(cell)]
    return not any(map(is_value, cells)) and any(not _MISTYPED.fullmatch(word) for word in words)


def _is_under_header(row: Row, above: Row) -> bool:
    """Tell whether a row of words may be units or data, since the row above it is no title."""
    is_title = above.width < row.width or (above.width == 1 and re.search("[ =:]", str(above.cell(0))))
    has_value = re.fullmatch(r".*\s\d+([.,]\d+)?", str(row.cell(0))) and row.width == 1  # as "About 12"
    return above.line + 1 == row.line and (not is_title or bool(has_value) or _is_decoration(row))


def _may_name_columns(row: Row, below: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Tell whether a row of numbers is a year above other numbers, or the 0, 1, 2, … that pandas writes."""
    if any(is_date(row.cell(j)) and 2 * sum(is_date(r.cell(j)) for r in below) < len(below) for j in numeric):
        return True
    has_whole = any(re.fullmatch(r"-?\d+(\.0*)?", as_text(cell)) for other in below for cell in other.cells)
    return len(below) > 1 and counts_up(row.cells, [0]) and (len(row.cells) > 2 or not has_whole)


def _has_row_names(body: Sequence[Row]) -> bool:
    labels = [row.cell(0) for row in body]
    marked = all(row.opens_quoted for row in body) or counts_up(labels) or all(map(is_text, labels))
    return marked and len(set(labels)) == len(labels)


def _under_comments(above: Sequence[Row], body: Sequence[Row]) -> Layout:
    """Return a layout with no header, unless the last comment is one, as NumPy's savetxt writes it."""
    width = max(row.width for row in body)
    if above and is_comment(above[-1]) and str(above[-1].cell(0)).startswith("#"):
        names = [name for cell in above[-1].cells if (name := as_text(cell).lstrip("# "))]
        if (
            len(names) + 1 == width
            and above[-1].cell(0) == "#"
            and not any("." in as_text(row.cell(0)) for row in body)
        ):
            names.insert(0, "#")
        if len(names) == width:
            return Layout(tuple(names), above[-1], body, above[:-1])
    return Layout(("",) * width, None, body, above)
