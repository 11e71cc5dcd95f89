"""Where the data come from: values on the command line, a file, or standard input."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, TypedDict

import click

from symmle.cli.command import Flags, flag
from symmle.cli.streams import progress_bar, tell
from symmle.errors import SymmleError
from symmle.notation.names import spelling_in
from symmle.tables.options import ReadOptions

if TYPE_CHECKING:
    from symmle.kernels.data import Array
    from symmle.model.model import Model

_BIG_BYTES = 500_000_000  # a smaller file is quicker to fit in memory


class Roles(TypedDict):
    """The columns that say more about each row, by the library's keywords."""

    weights: str | None
    censored: str | None
    upper: str | None


@dataclass(frozen=True)
class Data:
    source: str | None
    values: tuple[str, ...]
    headers: tuple[str, ...]
    options: ReadOptions
    roles: Roles
    event: str | None
    """The column of censoring, if its 1 means that the row is not censored."""

    @property
    def given(self) -> bool:
        return bool(self.source or self.values)

    @property
    def is_big(self) -> bool:
        return bool(self.source and os.path.isfile(self.source) and os.path.getsize(self.source) > _BIG_BYTES)

    def columns(self, model: Model) -> dict[str, Array]:
        if not self.given:
            raise SymmleError(
                "there are no data. Name a file, or - for standard input, or pass --values 6,8,10."
            )
        if self.source is None:
            return self._with_censoring(typed_columns(self.values, model, self.roles.values(), self.options))
        from symmle.tables.read import read_columns

        samples = [[column.name for column in law.columns] for law in model.laws]
        with progress_bar("Reading") as progress:
            table = read_columns(self.source, samples=samples, progress=progress, **self._reading(model))
        for note in table.notes:
            tell(note)
        return self._with_censoring(table.columns)

    def chunks(self, model: Model) -> Iterator[dict[str, Array]]:
        """Read the file a block of rows at a time."""
        from symmle.tables.read import Chunks

        with progress_bar("Reading") as progress:
            chunks = Chunks(str(self.source), progress=progress, **self._reading(model))
            yield from map(self._with_censoring, chunks)
        for note in chunks.notes:
            tell(note)

    def _reading(self, model: Model) -> dict[str, Any]:
        names = _column_names(model)
        return {
            "wanted": [*names, *filter(None, self.roles.values())],
            "columns": dict(_named(header, names) for header in self.headers),
            "optional": [self.roles["upper"]],
            "options": self.options,
        }

    def _with_censoring(self, columns: Mapping[str, Array]) -> dict[str, Array]:
        if self.event is None or self.event not in columns:
            return dict(columns)
        events = columns[self.event]
        if not ((events == 0) | (events == 1)).all():
            raise SymmleError(f'the column "{self.event}" must hold 1 for an event and 0 for a censored row.')
        return {**columns, self.event: 1 - events}


def typed_columns(
    items: Sequence[str], model: Model, extra: Iterable[object] = (), options: ReadOptions | None = None
) -> dict[str, Array]:
    """Read each --values [NAME=]LIST. The names are the model's columns, or among `extra`."""
    import numpy as np

    from symmle.tables.read import parse_values

    names = _column_names(model)
    parts: dict[str, list[Array]] = {}
    for item in items:
        name, text = _named(item, names)
        if name not in (*names, *extra):
            raise SymmleError(
                f"nothing uses the values of {name}. Name it in --covariates, --weights or --censored."
            )
        parts.setdefault(name, []).append(parse_values(text, options.decimal if options else None))
    return {name: np.concatenate(arrays) for name, arrays in parts.items()}


def _column_names(model: Model) -> list[str]:
    return [column.name for law in model.laws for column in law.columns]


def _named(item: str, names: Sequence[str]) -> tuple[str, str]:
    """Split [NAME=]REST. The name is spelt as in `names`, and is the first of them if left out."""
    match = re.fullmatch(r"\s*(\w+)\s*=(.*)", item, re.DOTALL)
    return (spelling_in(names, match[1]) or match[1], match[2]) if match else (names[0], item)


def _data(**given: Any) -> Data:
    if sum(bool(given[name]) for name in ("file", "data", "values")) > 1:
        raise SymmleError("the data are given twice. Pass either one file or --values.")
    if given["censored"] and given["event"]:
        raise SymmleError("--censored and --event say the same thing in opposite ways. Pass one of them.")
    return Data(
        source=given["file"] or given["data"],
        values=given["values"],
        headers=given["column"],
        options=ReadOptions(**{field.name: given[field.name] for field in fields(ReadOptions)}),
        roles={
            "weights": given["weights"],
            "censored": given["censored"] or given["event"],
            "upper": given["upper"],
        },
        event=given["event"],
    )


DATA = Flags(
    "data",
    _data,
    [
        click.Argument(["file"], required=False),
        flag(
            "--values",
            multiple=True,
            metavar="[NAME=]LIST",
            help="The data, as 6,8,10. Name each further column.",
        ),
        flag(
            "--data", metavar="FILE", help="The same as FILE: CSV, TSV, text, Excel, Parquet, or - for stdin."
        ),
        flag("--column", multiple=True, metavar="[NAME=]HEADER", help="A header, a position from 1, or all."),
        flag("--weights", metavar="NAME", help="The column of frequencies."),
        flag("--censored", metavar="NAME", help="The column with 1 for right-censored rows, -1 for left."),
        flag("--event", metavar="NAME", help="The column with 1 for an event, 0 for a right-censored row."),
        flag("--upper", metavar="NAME", help="The column of upper ends, for interval-censored rows."),
        flag("--drop-missing", is_flag=True, help="Leave out rows with a missing value, and count them."),
        flag("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        flag("--delimiter", metavar="TEXT", help="A character, or tab, space or none."),
        flag("--header/--no-header", default=None, help="Whether the first row holds names."),
        flag("--skip", type=click.IntRange(0), default=0, metavar="N", help="Skip this many lines first."),
        flag("--sheet", metavar="NAME", help="The sheet of a workbook."),
        flag("--totals", type=click.Choice(["drop", "keep"]), help="What to do with a row of totals."),
    ],
)
