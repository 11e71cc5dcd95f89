"""Lines of text to rows of cells, and which character separates the cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Iterator, Sequence

from symmle.errors import SymmleError
from symmle.tables.cells import is_amount, is_value, quoted
from symmle.tables.grid import Row
from symmle.tables.layout import EXAMINED, find_layout, names_match
from symmle.tables.options import ReadOptions

NONE, SPACE = "\x1f", " "
_BY_NAME = {"tab": "\t", "\\t": "\t", "space": SPACE, "none": NONE}
_CANDIDATES = ("\t", ";", "|", ",", SPACE)  # those that are rare inside a cell come first
_WORD = re.compile(r"[^\W\d_]{2}")
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d]) (?=[^\W\d])")  # a unit may be of several words
_MIXED = r"(?=.*\d,\d)(?=.*\d, +-?\d)[-+\d., ]*"  # 1,200, 3,400
_PADDED = r"[\d,]*\d,0\d\d[\d,]*|[\d ]*\d 0\d\d[\d ]*"  # 1,050,2,000


def split(lines: Sequence[str], delimiter: str, first: int = 1) -> Iterator[Row]:
    """Return the rows in some lines, the first of which has the number `first`."""
    if delimiter == SPACE:
        lines = [line.replace("\t", SPACE).strip() for line in lines]
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 0
    try:
        for cells in reader:
            yield Row(first + start, [cell.strip() for cell in cells], lines[start].startswith('"'))
            start = reader.line_num
    except csv.Error as error:
        raise SymmleError(
            f"line {first + start} cannot be split into cells ({error}). "
            "Check its quotation marks, or name the separator with --delimiter."
        ) from None


def choose_delimiter(lines: Sequence[str], asked: Collection[str], options: ReadOptions) -> str:
    """Return the delimiter that leaves the most digits in cells that are numbers."""
    if options.delimiter is not None:
        return _given(options.delimiter)
    head = [line.strip() for line in lines[:EXAMINED]]
    with_digits = [line for line in head if re.search(r"\d", line)]
    wordless = [line for line in with_digits if not _WORD.search(line)]  # so titles have no say
    sample = wordless if 2 * len(wordless) >= len(with_digits) > 0 else head
    candidates = _candidates(sample, lines[:EXAMINED], options.decimal)
    scores = {d: sum(_digits_read(line, d) for line in sample) for d in (*candidates, NONE)}
    best = max(scores, key=scores.__getitem__)
    unclear = _MIXED if sample[1:] else f"{_MIXED}|{_PADDED}"
    if best in (",", SPACE) and (line := next((ln for ln in sample if re.fullmatch(unclear, ln)), None)):
        raise SymmleError(
            f"in {quoted(line)}, some separators may be inside numbers. Write the numbers without them, "
            'or pass --delimiter "," or --delimiter space if each one separates two values.'
        )
    if best in (",", SPACE) and scores[best] == scores[NONE] > 0:
        return _one_column_or_several(lines, best, sample, asked, options)
    return best


def _given(text: str) -> str:
    delimiter = _BY_NAME.get(text.lower(), text)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise SymmleError(f"--delimiter takes one character, or tab, space or none; not {quoted(text)}.")
    return delimiter


def _candidates(sample: Sequence[str], lines: Sequence[str], decimal: str | None) -> list[str]:
    """Return the delimiters that occur outside quotes. Between tabs, an odd space is part of a cell."""
    text = "\n".join(re.sub(r'"[^"]*"', '"', line) for line in sample)
    found = {d for d in _CANDIDATES if d in text and (d != decimal or '",' in text or ',"' in text)}
    if 2 * sum("\t" in line for line in lines) > len(sample):  # a row of one value may begin or end with tabs
        found.add("\t")
        if 2 * sum(SPACE in line for line in sample) < len(sample):
            found.discard(SPACE)
    return [d for d in _CANDIDATES if d in found]


def _digits_read(line: str, delimiter: str) -> int:
    try:
        cells = [_BETWEEN_WORDS.sub("", str(cell)) for row in split([line], delimiter) for cell in row.cells]
    except SymmleError:
        return 0
    return sum(
        sum(map(str.isalnum if is_value(cell) else str.isdigit, cell)) for cell in cells if is_amount(cell)
    )


def _one_column_or_several(
    lines: Sequence[str], delimiter: str, sample: Sequence[str], asked: Collection[str], options: ReadOptions
) -> str:
    """Settle rows such as 1,5 or 1 234 by the header above them."""
    layout = find_layout(list(split(lines, delimiter, options.skip + 1)), asked, options.header, "line")
    if layout.header is not None and not layout.row_names and len(layout.names) > 1:
        # "Body mass" over 1 234 may be one name, and so may "Mass, kg" over 1,5.
        is_asked = any(names_match(name, wanted) for name in layout.names for wanted in asked)
        if is_asked if delimiter == SPACE else ", " not in lines[layout.header.line - options.skip - 1]:
            return delimiter
    elif layout.header is None and len(asked) > 1:
        return delimiter
    elif delimiter == "," and not layout.row_names and all(line.count(",") <= 1 for line in sample):
        has_name = layout.header is not None or bool(layout.skipped)
        if has_name or any(re.search(r",0\d", line) for line in sample):
            return NONE
    row = next((row for row in layout.body if row.width > 1), layout.body[0])
    line = lines[row.line - options.skip - 1].strip()
    several = '--delimiter ","' if delimiter == "," else "--delimiter space"
    one = "Pass --delimiter none if each line is one number, or"
    if not is_value(line):
        one = "Remove any unit or currency, or pass"
    raise SymmleError(
        f"line {row.line}: {quoted(line)} may be one number or several cells. {one} {several} if there are "
        "several columns."
    )
