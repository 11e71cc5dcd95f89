"""symmle check"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from symmle.cli.command import NOT_RIGHT, Command, examples
from symmle.cli.data_flags import typed_columns, value_names
from symmle.cli.model_flags import MODEL
from symmle.cli.output_flags import OUTPUT, Output
from symmle.cli.streams import protect, tell
from symmle.errors import SymmleError

if TYPE_CHECKING:
    from symmle.api.marking import Marking, Markings
    from symmle.model.model import Model

_EXAMPLES = examples(
    'symmle check "lambda*exp(-lambda*y)" --answer "1/ybar"',
    "symmle check poisson --work mine.txt",
    "symmle check poisson --work submissions/*.txt -o marks.csv",
)


@click.command(
    "check",
    cls=Command,
    flags=[MODEL, OUTPUT],
    labels=lambda given: value_names(given["values"]),
    epilog=_EXAMPLES,
)
@click.option("--answer", multiple=True, metavar="EXPR", help='An estimator, as ybar or "sigma^2 = ...".')
@click.option("--work", multiple=True, metavar="FILE...", help="Files or folders of work, or - for stdin.")
@click.argument("more_work", nargs=-1, metavar="")
@click.option(
    "--values", multiple=True, metavar="[NAME=]LIST", help="The data, for work with the numbers put in."
)
@click.option("--prior", metavar="EXPR", help="The prior density, for work on the MAP estimate.")
@click.option("--reveal", is_flag=True, help="Let the hints give the right formulas.")
def command(
    model: Model,
    output: Output,
    answer: tuple[str, ...],
    work: tuple[str, ...],
    more_work: tuple[str, ...],
    values: tuple[str, ...],
    prior: str | None,
    reveal: bool,
) -> None:
    """Mark an answer, or a derivation line by line.

    Work is one step a line, in plain text, Unicode or LaTeX. Several files give a summary table. The exit
    status is 0 only if everything is right.
    """
    if bool(answer) == bool(work) or (answer and more_work):
        raise SymmleError('pass either --answer "EXPR", in quotes, or --work FILE.')
    from symmle.api.marking import check, check_many
    from symmle.tables.read import read_text

    sample = typed_columns(values, model) if values else None
    paths = [*work, *more_work]
    if any("\n" in path and not os.path.lexists(path) for path in paths):
        raise SymmleError("--work takes the name of a file. Save the work in one, or pipe it to --work -.")
    inside = (
        os.path.join(folder, name) for path in paths for folder, _, names in os.walk(path) for name in names
    )
    protect([*paths, *inside], output.path)
    result: Marking | Markings
    if paths[1:] or any(map(os.path.isdir, paths)):
        works = _works(paths)
        protect(works, output.path)  # with those behind a link to a folder
        result = check_many(model, works, values=sample, reveal=reveal, prior=prior)
    else:
        result = check(
            model,
            "\n".join(answer) if answer else read_text(paths[0]),
            values=sample,
            reveal=reveal,
            prior=prior,
        )
    output.show(result)
    if not result.correct:
        raise click.exceptions.Exit(NOT_RIGHT)


def _works(paths: list[str]) -> dict[str, str | SymmleError]:
    """Return each file's text, or why it cannot be read. A folder stands for everything in it."""
    works = dict(work for path in paths for work in _submissions(path))
    if not paths[1:] and list(works) == paths:
        raise SymmleError(f"{works[paths[0]]} Name a folder that holds the work.")
    return works


def _submissions(path: str, above: tuple[str, ...] = ()) -> Iterator[tuple[str, str | SymmleError]]:
    """Return the work at a path that lies in the folders `above`."""
    from symmle.tables.read import read_text

    try:
        if os.path.isdir(path):
            for entry in _entries(path, above):
                yield from _submissions(entry, (*above, os.path.realpath(path)))
        elif above and not os.path.isfile(path):  # reading a pipe would wait for ever
            raise SymmleError(f'"{path}" is a broken link, or is no ordinary file.')
        else:
            yield path, read_text(path)
    except SymmleError as error:
        yield path, error


def _entries(folder: str, above: tuple[str, ...]) -> list[str]:
    if os.path.realpath(folder) in above:
        raise SymmleError(f'"{folder}" is a link to a folder that holds it.')
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise SymmleError(f"cannot read {folder}: {error.strerror}.") from None
    if hidden := [name for name in names if name.startswith(".")]:
        tell(f"Left out the hidden {', '.join(os.path.join(folder, name) for name in hidden)}.")
    if names == hidden:
        raise SymmleError(f'there are no files in "{folder}".')
    return [os.path.join(folder, name) for name in names if name not in hidden]
