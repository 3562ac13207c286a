"""The `scribe-search` command. Each command imports its machinery only when it runs."""

import atexit
import gc
import io
import logging
import sys

import typer

from cli.commands import CONTEXT, Commands
from cli.crashes import described, discreet_record
from cli.output import tell
from visits.errors import InputError, RunError

YOUNG_OBJECTS = 10_000
"""Between collections. At Python's 700, collecting takes a third of the time of large imports. At
ten times as many, the cycles that HTTP calls leave behind hold 40 MB."""

app = typer.Typer(
    cls=Commands,
    context_settings=CONTEXT,
    callback=lambda: None,  # Without one, Typer wants its commands now.
    help="Search overnight for changes to a clinical-note pipeline, and learn which are real."
    " A research tool, not clinical advice.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # They print local variables, which hold patient text.
)


def main() -> None:
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # Or Python takes every module apart before it ends.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    logging.setLogRecordFactory(discreet_record)
    try:
        app()
    except (InputError, RunError) as error:
        tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except Exception as error:
        tell(described(error))
        sys.exit(1)
