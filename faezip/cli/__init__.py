"""The command line. Heavy imports are inside the commands, so that --help is instant."""

import sys
from collections.abc import Sequence

import typer

from faezip.cli import evaluate, garments, serve, shares, text, train
from faezip.errors import FaezipError

app = typer.Typer(
    help="Change one attribute of a garment or a face, and keep the rest of the photo.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(garments.edit)
app.command()(garments.transfer)
app.command()(garments.describe)
app.command()(text.text)
app.command()(serve.serve)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(evaluate.review)
app.add_typer(shares.app, name="shares")


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(arguments, prog_name="faezip")
    except FaezipError as error:
        print("faezip:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(1)
