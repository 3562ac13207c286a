"""The `scribe-search` command. Each command imports its machinery only when it runs."""

import sys

import typer

from cli import score
from cli.output import tell
from visits.errors import InputError, RunError

app = typer.Typer(
    help="Search overnight for changes to a clinical-note pipeline, and learn which are real."
    " A research tool, not clinical advice.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # They print local variables, which hold patient text.
)
app.add_typer(score.app, name="score")


def main() -> None:
    try:
        app()
    except (InputError, RunError) as error:
        tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
