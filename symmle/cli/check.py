"""symmle check"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from symmle.cli.command import NOT_RIGHT, Command, examples
from symmle.cli.data_flags import typed_columns
from symmle.cli.model_flags import MODEL
from symmle.cli.output_flags import OUTPUT, Output
from symmle.errors import SymmleError

if TYPE_CHECKING:
    from symmle.api.marking import Marking, Markings
    from symmle.model.model import Model

_EXAMPLES = examples(
    'symmle check "lambda*exp(-lambda*y)" --answer "1/ybar"',
    "symmle check poisson --work mine.txt",
    "symmle check poisson --work submissions/*.txt -o marks.csv",
)


@click.command("check", cls=Command, flags=[MODEL, OUTPUT], epilog=_EXAMPLES)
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
    result: Marking | Markings
    if paths[1:] or any(Path(path).is_dir() for path in paths):
        result = check_many(model, _works(paths), values=sample, reveal=reveal, prior=prior)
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
    """Return each file's text, or why it cannot be read. A folder stands for the visible files in it."""
    from symmle.tables.read import read_text

    works: dict[str, str | SymmleError] = {}
    for path in map(Path, paths):
        for file in sorted(p for p in path.glob("[!.]*") if p.is_file()) if path.is_dir() else [path]:
            try:
                works[str(file)] = read_text(str(file))
            except SymmleError as error:
                works[str(file)] = error
    if not works:
        raise SymmleError(f'there are no files in "{paths[0]}". Name a folder that holds the work.')
    return works
