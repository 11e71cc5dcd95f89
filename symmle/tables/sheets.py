"""One sheet of a workbook (xlsx, xls, ods) as a grid."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from symmle.errors import SymmleError
from symmle.tables.cells import Cell, is_value, quoted
from symmle.tables.grid import Grid, Row
from symmle.tables.layout import EXAMINED, names_match
from symmle.tables.options import ReadOptions

_MOST_CELLS = 50_000_000


def sheet_grid(stream: IO[bytes], asked: Collection[str], options: ReadOptions) -> Grid:
    try:
        book = CalamineWorkbook.from_filelike(stream)
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        name = _sheet_named(names, options.sheet) if options.sheet else _sheet_with_data(book, names, asked)
        rows = _rows(book, name)
    except CalamineError as error:
        raise SymmleError(
            f"it cannot be opened as a workbook ({error}). Save it again, as xlsx or CSV."
        ) from None
    notes = (f"Read the sheet {quoted(name)}.",) if len(names) > 1 and not options.sheet else ()
    return Grid([row for row in rows if row.line > options.skip], notes=notes)


def _rows(book: CalamineWorkbook, name: str, count: int | None = None) -> list[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.total_height * sheet.total_width > _MOST_CELLS:
        raise SymmleError(
            f"the sheet {quoted(name)} spans over {_MOST_CELLS:,} cells. Save the table as CSV."
        )
    values: Sequence[Sequence[object]] = sheet.to_python(nrows=count, preserve_errors=True)
    top = sheet.start[0] if sheet.start else 0
    return [Row(line, [_cell(value) for value in row]) for line, row in enumerate(values, start=top + 1)]


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return str(getattr(value, "value", value)).strip()  # an error such as #DIV/0! has its text in `value`


def _sheet_named(names: list[str], wanted: str) -> str:
    matches = [name for name in names if name == wanted] or [n for n in names if names_match(n, wanted)]
    if not matches:
        raise SymmleError(
            f"it has no sheet {quoted(wanted)}. Its sheets are {', '.join(map(quoted, names))}."
        )
    return matches[0]


def _sheet_with_data(book: CalamineWorkbook, names: list[str], asked: Collection[str]) -> str:
    """Return the only sheet that has numbers or, of several, the only one with a column asked for."""
    cells = {name: [c for row in _rows(book, name, EXAMINED) for c in row.cells] for name in names}
    filled = [name for name in names if any(map(is_value, cells[name]))]
    words = {name: {cell for cell in cells[name] if isinstance(cell, str)} for name in filled}
    named = [name for name in filled if any(names_match(word, a) for word in words[name] for a in asked)]
    candidates = named or filled
    if not candidates:
        raise SymmleError("no sheet holds any numbers.")
    if len(candidates) > 1:
        raise SymmleError(
            f"several sheets hold data: {', '.join(map(quoted, candidates))}. Pick one with --sheet."
        )
    return candidates[0]
