"""A path, standard input or bytes, opened as a grid of the kind that its first bytes show."""

from __future__ import annotations

import gzip
import io
import os
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, cast

from symmle.errors import SymmleError
from symmle.tables.grid import Grid
from symmle.tables.options import ReadOptions
from symmle.tables.text import text_grid


class Input(NamedTuple):
    """A source that can be read again and again."""

    name: str
    content: Path | bytes


Source = str | os.PathLike[str] | bytes | Input
"""A path, "-" for standard input, or the content itself."""


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Put the source's name on every error in reading it."""
    try:
        yield
    except SymmleError as error:
        raise SymmleError(f"{name}: {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise SymmleError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}.") from None


def rereadable(source: Source) -> Input:
    """Keep the path of an ordinary file, or else the content, since a pipe can be read only once."""
    if isinstance(source, Input | bytes):
        return source if isinstance(source, Input) else Input("the data", source)
    name = "standard input" if source == "-" else os.fspath(source)
    with _blaming(name):
        if source == "-":
            return Input(name, sys.stdin.buffer.read())
        return Input(name, Path(source) if os.path.isfile(source) else Path(source).read_bytes())


@contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    name, content = rereadable(source)
    with _blaming(name), io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as stream:
        yield stream


def open_grid(stream: IO[bytes], asked: Collection[str], options: ReadOptions, whole: bool) -> Grid:
    """Without `whole`, only the first rows are wanted."""
    magic = stream.read(4)
    stream.seek(0)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from symmle.tables.sheets import sheet_grid

        return sheet_grid(stream, asked, options, whole)
    if options.sheet:
        raise SymmleError("it is not a workbook, so --sheet does not apply.")
    if magic == b"PAR1":
        from symmle.tables.parquet import parquet_grid

        return parquet_grid(stream)
    if magic.startswith(b"\x1f\x8b"):
        stream = cast("IO[bytes]", gzip.GzipFile(fileobj=stream))
    return text_grid(stream, asked, options)
