"""Where a table begins: titles, the header, a row of units, and the first row of data."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from symmle.errors import SymmleError
from symmle.notation.names import same_name
from symmle.tables.cells import Cell, Style, counts_up, is_logical, is_missing, is_text, is_value, quoted
from symmle.tables.grid import Row

EXAMINED = 500  # rows
_DECORATION = re.compile(r"|\(.*\)|\[.*\]|[-=:]{3,}")  # a unit, or a rule under the header
_MISTYPED = re.compile(r"\W*\d.*|[OolI]+[.,]\d+|(?i:[-+]?inf(inity)?)|#.*[!?]|.*\s\d+[.,]\d+|[a-z]+\.? \d+")
"""As 1.5x, <3, O.5, #DIV/0! and about 12; but PM2.5 and Sample 1 are names."""

_HOLDS_NUMBER = re.compile(r".*\s\d+([.,]\d+)?")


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


def names_match(cell: Cell, name: str) -> bool:
    """Tell whether a header is the name, apart from case, spacing and the spelling of Greek letters."""
    first, second = (
        " ".join(unicodedata.normalize("NFKC", t).casefold().split()) for t in (_name(cell), name)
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
    names = tuple(_name(cell) for cell in header.cells)
    if len(names) + 1 == max(row.width for row in body) and _has_row_names(body):
        return Layout(("", *names), header, body, skipped, row_names=True)
    is_asked = any(names_match(name, wanted) for name in names for wanted in asked)
    if has_header or is_asked or len(names) >= _usual_width(body):
        return Layout(names, header, body, skipped)
    return _under_comments([*skipped, header], body)


def _name(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def _usual_width(rows: Sequence[Row]) -> int:
    return sorted(row.width for row in rows)[len(rows) // 2]


def _is_decoration(row: Row) -> bool:
    return all(_DECORATION.fullmatch(str(cell)) and not re.search(r"\(\d", str(cell)) for cell in row.cells)


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Return the columns of numbers, judged by the later rows, which no title reaches."""
    data = [row for row in rows if any(map(is_value, row.cells))] or rows[1:]
    later = data[len(data) // 2 :]
    columns = [[row.cell(j) for row in later] for j in range(max((row.width for row in later), default=0))]
    numeric = [
        j
        for j, cells in enumerate(columns)
        if is_logical(cells) or sum(map(is_value, cells)) >= max(1, sum(map(is_text, cells)))
    ]
    if not numeric and not rows:
        raise SymmleError("it is empty.")
    if not numeric and len(rows) == 1:
        raise SymmleError(
            f"there are no numbers, only the header {quoted(', '.join(map(str, rows[0].cells)))}."
        )
    if not numeric:
        raise SymmleError(
            f"no column of numbers was found; it ends with {quoted(' '.join(map(str, rows[-1].cells)))}. "
            "Numbers must stand alone in their cells; --delimiter names an unusual separator."
        )
    return numeric


def _named_header(rows: Sequence[Row], asked: Collection[str], numeric: Sequence[int]) -> int | None:
    """Return the row that holds a name asked for. A title above it may hold that name too."""
    found = None
    for index, row in enumerate(rows):
        has_numbers = any(is_value(row.cell(j)) for j in numeric)
        if has_numbers and found is not None:
            break
        # Further down, a name counts only above numbers: elsewhere it may be a category.
        cells = row.cells if index == 0 and not has_numbers else [row.cell(j) for j in numeric]
        names = [name for name in asked if not has_numbers or (index == 0 and _is_not_position(name, row))]
        is_wider = found is None or row.width > rows[found].width
        if is_wider and any(names_match(cell, name) for cell in cells for name in names):
            found = index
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
    while len(words) > 1 and _is_under_header(rows[words[-1]], rows[words[-2]], numeric):
        words.pop()
    if words:
        return words[-1]
    numbered = _numbers_its_columns(rows)
    if numbered and rows[0].cell(0) == "":
        return 0
    if numbered or (first > 0 and any(is_text(rows[0].cell(j)) for j in numeric)):
        shown = ", ".join(quoted(cell) for cell in rows[0].cells[:4])
        raise SymmleError(
            f"{unit} {rows[0].line} ({shown}) may be a header or the first row of data. "
            "Pass --header or --no-header, or --skip to leave lines out."
        )
    return None


def _reads_as_names(row: Row, numeric: Sequence[int]) -> bool:
    cells = [row.cell(j) for j in numeric]
    words = [str(cell) for cell in cells if is_text(cell)]
    return not any(map(is_value, cells)) and any(not _MISTYPED.fullmatch(word) for word in words)


def _is_under_header(row: Row, above: Row, numeric: Sequence[int]) -> bool:
    """Tell whether a row of words is a row of units, or a value with a remark, as in "About 12"."""
    remark = len(numeric) == 1 and _HOLDS_NUMBER.fullmatch(str(row.cell(numeric[0])))
    return above.line + 1 == row.line and (bool(remark) or _is_decoration(row))


def _numbers_its_columns(rows: Sequence[Row]) -> bool:
    """Tell whether the first row is the 0, 1, 2, … that pandas writes over columns that have no names."""
    indexed = rows[0].cell(0) == "" and len(rows) > 1 and counts_up([row.cell(0) for row in rows[1:]])
    names = [Style("").read(cell) for cell in rows[0].cells[indexed:]]
    if len(rows) < 3 or names != list(range(len(names))):
        return False
    values = [Style().read(cell) for row in rows[1:] for cell in row.cells if not is_missing(cell)]
    return indexed or len(names) > 2 or not any(value.is_integer() for value in values)


def _has_row_names(body: Sequence[Row]) -> bool:
    labels = [row.cell(0) for row in body]
    marked = all(row.opens_quoted for row in body) or counts_up(labels) or all(map(is_text, labels))
    return marked and len(set(labels)) == len(labels)


def _under_comments(above: Sequence[Row], body: Sequence[Row]) -> Layout:
    """Return a layout with no header, unless the last comment is one, as NumPy's savetxt writes it."""
    width = max(row.width for row in body)
    if above and is_comment(above[-1]) and str(above[-1].cell(0)).startswith("#"):
        names = [name for cell in above[-1].cells if (name := _name(cell).lstrip("# "))]
        if len(names) == width:
            return Layout(tuple(names), above[-1], body, above[:-1])
    return Layout(("",) * width, None, body, above)
