"""Rows of cells to rows of numbers. A row is read, or refused by its line, or left out and counted."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from symmle.errors import SymmleError
from symmle.kernels.data import Array
from symmle.tables.cells import Cell, doubt_about, is_missing, quoted
from symmle.tables.choice import describe
from symmle.tables.delimiters import SPACE
from symmle.tables.grid import Block, Field, Grid, Row
from symmle.tables.layout import Layout, is_comment
from symmle.tables.options import ReadOptions

_SUMMARY = re.compile(
    r"((grand |sub-?)?tota+l[es]?( .*)?|sum|summe|somme|suma|gesamt"
    r"|mean|average|avg|median|mittelwert|moyenne|sd|std|stdev):?",
    re.IGNORECASE,
)
_BOUND = re.compile(r"[\d.,]+ ?\+|[<>≤≥]=? ?[\d.,]+")
_TAIL = 20  # so many of a block's last rows are read closely, since that is where totals stand


class RowReader:
    """Reads the rows of one sample, and keeps count of those that it leaves out."""

    def __init__(
        self, grid: Grid, layout: Layout, fields: Sequence[Field], options: ReadOptions, padded: bool
    ) -> None:
        """`padded`: the sample may end before the other samples in its file do."""
        self.layout, self.fields, self.options, self.padded = layout, fields, options, padded
        self.unit, self.delimiter = grid.unit, grid.delimiter
        self.missing: list[int] = []
        self._blank: list[int] = []
        self._comments: list[int] = []
        self._summaries: list[int] = []
        self._gaps: list[int] = []
        self._last_line = 0
        labels = Counter(_label(row).lower() for row in layout.body)
        self._categories = {label for label, count in labels.items() if count > 1 and "total" not in label}

    def read_all(self, head: Iterable[Row], blocks: Iterable[Block]) -> Iterator[Array]:
        """Return the numbers in matrices that are never empty, with a column for each field."""
        last = self._read_rows(head)
        sums, nonzero = np.zeros(len(self.fields)), np.zeros(len(self.fields))
        for values in filter(len, map(self._read_block, blocks)):
            if len(last):
                sums, nonzero = _tally(last, sums, nonzero)
                yield last
            last = values
        self._close_gaps()
        if not len(last):
            raise SymmleError("no row is left that has every value needed.")
        sums, nonzero = _tally(last[:-1], sums, nonzero)
        if len(last := last[:-1] if self._is_total(last[-1], sums, nonzero) else last):
            yield last

    @property
    def notes(self) -> list[str]:
        left_out = (
            ("Dropped {} with a missing or non-numeric value", self.missing),
            ("Left out {} of totals or other summaries", self._summaries),
            ("Skipped {} of comment", [line for line in self._comments if line < self._last_line]),
            (
                "Skipped {} left blank among the data",
                [line for line in self._blank if line < self._last_line],
            ),
        )
        return [account(what, lines, self.unit) for what, lines in left_out if lines]

    def _read_rows(self, rows: Iterable[Row]) -> Array:
        values = [value for row in rows for value in self._read_row(row) or ()]
        return np.array(values, dtype=float).reshape(-1, len(self.fields))

    def _read_block(self, block: Block) -> Array:
        values = block.bulk(self.fields)
        if values is None:
            return self._read_rows(block.rows())
        closely = np.any(~np.isfinite(values), axis=1).ravel()
        closely[np.flatnonzero(~closely)[-_TAIL:] if closely.any() else slice(-_TAIL, None)] = True
        indices = np.flatnonzero(closely).tolist()
        for index, row in zip(indices, block.rows(indices), strict=True):
            values[index] = self._read_row(row) or math.nan
        left_out = np.isnan(values[:, 0])
        return values[~left_out] if left_out.any() else values

    def _read_row(self, row: Row) -> list[float] | None:
        if row.is_blank or is_comment(row):
            (self._blank if row.is_blank else self._comments).append(row.line)
            return None
        if self._is_summary(row):
            return None
        cells = [row.cell(field.position) for field in self.fields]
        self._check_width(row)
        if self.padded and all(map(is_missing, cells)):
            self._gaps.append(row.line)
            return None
        values = [_value(cell, field) for cell, field in zip(cells, self.fields, strict=True)]
        for cell, field, value in zip(cells, self.fields, values, strict=True):
            if math.isnan(value):
                self._reject(row.line, cell, field)
                return None
        self._last_line = row.line
        return values

    def _check_width(self, row: Row) -> None:
        """Between spaces an empty cell leaves no trace, so a short row cannot be placed either."""
        expected, width = len(self.layout.names), row.width
        if width == expected or (width < expected and self.delimiter != SPACE):
            return
        if width < expected:
            remedy = "Write NA for an empty cell, and put quotes round a name that has a space."
        else:
            remedy = "Put quotes round a cell that holds the separator, or check --delimiter and --decimal."
        raise SymmleError(
            f"{self.unit} {row.line} has {width} cell(s), but the table has {expected}. {remedy}"
        )

    def _reject(self, line: int, cell: Cell, field: Field) -> None:
        """Raise the reason why a cell has no value, unless its row may be dropped."""
        column = f", column {describe(self.layout, field.position)}" if len(self.layout.names) > 1 else ""
        where = f"{self.unit} {line}{column}"
        if doubt := doubt_about(cell):
            raise SymmleError(f"{where}: {doubt}")
        if self.options.drop_missing:
            self.missing.append(line)
            return
        if is_missing(cell):
            cause = "the value is missing" + (f" ({quoted(cell)})" if cell != "" else "")
        elif _BOUND.fullmatch(str(cell)):
            cause = f"{quoted(cell)} is a bound, whose mark belongs in a column of its own for --censored"
        else:
            cause = f"{quoted(cell)} is not a finite number"
        is_top = self.layout.header is not None and line == self.layout.header.line + 1
        units = ", as for a row of units" if is_top and re.fullmatch(r"\D+", str(cell)) else ""
        raise SymmleError(
            f"{where}: {cause}. Correct it, or pass --drop-missing to leave such rows out{units}."
        )

    def _close_gaps(self) -> None:
        """Empty cells pad a sample only after its last value."""
        for line in self._gaps:
            if line < self._last_line:
                self._reject(line, "", self.fields[0])

    def _is_summary(self, row: Row) -> bool:
        label = _label(row)
        if not _SUMMARY.fullmatch(label) or label.lower() in self._categories:
            return False
        return self._leaves_out(row.line, f"is labelled {quoted(label)}")

    def _is_total(self, last: Array, sums: Array, nonzero: Array) -> bool:
        """A few small counts often add up to the next by chance, and are let through."""
        for value, total, terms in zip(last.tolist(), sums.tolist(), nonzero, strict=True):
            unlikely = terms >= 4 and math.isfinite(value) and (abs(value) > 10 or not value.is_integer())
            if unlikely and math.isclose(value, total, rel_tol=1e-3 if value % 1 else 1e-9):
                return self._leaves_out(
                    self._last_line, f"holds {value:.15g}, the sum of the values above it"
                )
        return False

    def _leaves_out(self, line: int, evidence: str) -> bool:
        if self.options.totals is None:
            raise SymmleError(
                f"{self.unit} {line} {evidence}, so it may be a summary and not an observation. "
                "Pass --totals drop to leave such rows out, or --totals keep."
            )
        if self.options.totals == "drop":
            self._summaries.append(line)
        return self.options.totals == "drop"


def account(what: str, lines: Sequence[int], unit: str) -> str:
    """Return a sentence that counts some lines and names the first few."""
    plural = "s" * (len(lines) > 1)
    shown = ", ".join(map(str, sorted(lines)[:5])) + (", …" if len(lines) > 5 else "")
    return f"{what.format(f'{len(lines):,} row{plural}')} ({unit}{plural} {shown})."


def _label(row: Row) -> str:
    return next((str(cell) for cell in row.cells if cell != ""), "")


def _value(cell: Cell, field: Field) -> float:
    if field.optional and (is_missing(cell) or str(cell).lower() in ("inf", "+inf", "infinity", "∞")):
        return math.inf
    value = field.style.read(cell)
    return value if math.isfinite(value) else math.nan


def _tally(values: Array, sums: Array, nonzero: Array) -> tuple[Array, Array]:
    with np.errstate(all="ignore"):
        return sums + values.sum(axis=0), nonzero + np.count_nonzero(values[:1000], axis=0)
