"""Delimited text as a grid. Arrow parses the bulk of a big file, a block at a time."""

from __future__ import annotations

import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import IO

import numpy as np
from ftfy import guess_bytes

from symmle.errors import SymmleError
from symmle.kernels.data import Array
from symmle.tables.cells import MISSING
from symmle.tables.delimiters import choose_delimiter, split
from symmle.tables.grid import Field, Grid, Row, as_matrix
from symmle.tables.options import ReadOptions

HEAD_BYTES = 1 << 14
BLOCK_BYTES = 1 << 22
_SPARE_LINES = 50  # read on this far for a closing quote, and for enough rows of a very wide table


def decode(data: bytes) -> tuple[str, str]:
    """Return the text and the name of its encoding."""
    try:
        text, encoding = guess_bytes(data)
    except UnicodeDecodeError:
        text, encoding = "\0", ""
    if "\0" in text:
        raise SymmleError("it is not text in a known encoding. Save it as UTF-8.")
    return text.removeprefix("\ufeff"), encoding


def text_grid(stream: IO[bytes], asked: Collection[str], options: ReadOptions) -> Grid:
    if stream.read(2) in (b"\xff\xfe", b"\xfe\xff"):  # UTF-16 cannot be cut into lines as bytes
        stream.seek(0)
        stream = io.BytesIO(decode(stream.read())[0].encode())
    stream.seek(0)
    head = b"".join(islice(stream, options.skip + _SPARE_LINES))
    text, encoding = decode(head + _whole_rows(stream, HEAD_BYTES, head.count(b'"')))
    lines = _lines(text)[options.skip :]
    delimiter = choose_delimiter(lines, asked, options)
    rows = list(split(lines, delimiter, options.skip + 1))
    width = next((len(row.cells) for row in reversed(rows) if row.cells), 1)
    blocks = _blocks(stream, options.skip + len(lines) + 1, encoding, delimiter, width)
    return Grid(rows, blocks, "line", delimiter)


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline=None).readlines()


def _whole_rows(stream: IO[bytes], size: int, quotes_before: int = 0) -> bytes:
    """Return so many bytes and the rest of their last row, which may have line breaks between quotes."""
    data = stream.read(size) + stream.readline()
    if (quotes_before or b'"' in data) and (quotes_before + data.count(b'"')) % 2:
        for line in islice(stream, _SPARE_LINES):
            data += line
            if line.count(b'"') % 2:
                break
    return data


def _blocks(stream: IO[bytes], first: int, encoding: str, delimiter: str, width: int) -> Iterator[TextBlock]:
    while data := _whole_rows(stream, BLOCK_BYTES):
        block = TextBlock(data, first, encoding, delimiter, width)
        yield block
        first += block.length


@dataclass(frozen=True)
class TextBlock:
    data: bytes
    first: int
    encoding: str
    delimiter: str
    width: int

    @cached_property
    def length(self) -> int:
        breaks = np.count_nonzero(np.frombuffer(self.data, np.uint8) == ord("\n"))
        return int(breaks) + (not self.data.endswith(b"\n"))

    def bulk(self, fields: Sequence[Field]) -> Array | None:
        import pyarrow as pa
        from pyarrow import csv

        marks = {field.style.decimal for field in fields if not field.style.logical} or {"."}
        types = {str(f.position): pa.bool_() if f.style.logical else pa.float64() for f in fields}
        if marks not in ({"."}, {","}) or len(types) < len(fields) or max(map(int, types)) >= self.width:
            return None
        try:
            table = csv.read_csv(
                pa.BufferReader(self.data),
                csv.ReadOptions(
                    column_names=[str(j) for j in range(self.width)], block_size=BLOCK_BYTES // 8
                ),
                csv.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    decimal_point=marks.pop(),
                    null_values=[*MISSING, *(mark.upper() for mark in MISSING)],
                ),
            )
        except pa.ArrowInvalid:
            return None
        return as_matrix(table) if table.num_rows == self.length else None

    def rows(self, only: Sequence[int] | None = None) -> Iterable[Row]:
        if only is None:
            return self._split(self.data, 0)
        start = len(self.data)
        for _ in range(self.length - only[0]):  # from the end, since mostly the last lines alone are wanted
            start = self.data.rfind(b"\n", 0, start - 1) + 1
        lines = self.data[start:].split(b"\n")
        return (row for i in only for row in self._split(lines[i - only[0]] + b"\n", i))

    def _split(self, data: bytes, offset: int) -> Iterator[Row]:
        return split(_lines(data.decode(self.encoding, "replace")), self.delimiter, self.first + offset)
