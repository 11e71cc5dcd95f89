"""Where the data come from: values on the command line, a file, or standard input."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from symmle.cli.command import Flags, flag
from symmle.cli.streams import progress_bar, tell
from symmle.errors import SymmleError
from symmle.tables.options import ReadOptions

if TYPE_CHECKING:
    from symmle.kernels.data import Array
    from symmle.model.model import Model


@dataclass(frozen=True)
class Data:
    source: str | None
    values: tuple[str, ...]
    headers: tuple[str, ...]
    options: ReadOptions

    @property
    def given(self) -> bool:
        return bool(self.source or self.values)

    def columns(
        self, model: Model, extra: Sequence[str] = (), optional: Sequence[str] = ()
    ) -> dict[str, Array]:
        """Return the model's columns and the `extra` ones. A blank in an `optional` one means infinity."""
        if not self.given:
            raise SymmleError(
                "there are no data. Name a file, or - for standard input, or pass --values 6,8,10."
            )
        if self.source is None:
            return self._typed(model)
        from symmle.tables.read import read_columns

        samples = [[column.name for column in law.columns] for law in model.laws]
        wanted = list(dict.fromkeys([*(name for names in samples for name in names), *extra]))
        with progress_bar("Reading") as progress:
            table = read_columns(
                self.source,
                wanted,
                columns=dict(_named(header, wanted[0], wanted) for header in self.headers),
                samples=samples if samples[1:] else (),
                optional=optional,
                options=self.options,
                progress=progress,
            )
        for note in table.notes:
            tell(note)
        return dict(table.columns)

    def _typed(self, model: Model) -> dict[str, Array]:
        import numpy as np

        from symmle.tables.read import parse_values

        parts: dict[str, list[Array]] = {}
        for item in self.values:
            name, text = _named(item, model.law.var.name, list(model.names))
            parts.setdefault(name, []).append(parse_values(text, self.options.decimal))
        return {name: np.concatenate(arrays) for name, arrays in parts.items()}


def _named(item: str, default: str, names: Sequence[str]) -> tuple[str, str]:
    """Split [NAME=]REST, and spell the name as the model does."""
    from symmle.notation.names import spelling_in

    match = re.fullmatch(r"\s*(\w+)\s*=(.*)", item, re.DOTALL)
    return (spelling_in(names, match[1]) or match[1], match[2]) if match else (default, item)


def _data(
    file: str | None, data: str | None, values: tuple[str, ...], column: tuple[str, ...], **read: Any
) -> Data:
    if sum(map(bool, (file, data, values))) > 1:
        raise SymmleError("the data are given twice. Pass either one file or --values.")
    return Data(file or data, values, column, ReadOptions(**read))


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
        flag("--drop-missing", is_flag=True, help="Leave out rows with a missing value, and count them."),
        flag("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        flag("--delimiter", metavar="TEXT", help="A character, or tab, space or none."),
        flag("--header/--no-header", default=None, help="Whether the first row holds names."),
        flag("--skip", type=click.IntRange(0), default=0, metavar="N", help="Skip this many lines first."),
        flag("--sheet", metavar="NAME", help="The sheet of a workbook."),
        flag("--totals", type=click.Choice(["drop", "keep"]), help="What to do with a row of totals."),
    ],
)
