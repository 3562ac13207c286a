"""The `scribe-search` command. Each command imports its machinery only when it runs."""

import io
import logging
import sys

import typer

from cli import (
    apply,
    audit,
    ceiling,
    check,
    compare,
    export,
    fetch,
    gate,
    init,
    judges,
    panel,
    run,
    score,
    serve,
    show,
    status,
    stop,
    trials,
)
from cli.crashes import described, discreet_record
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
for command in (
    init.init,
    check.check,
    run.run,
    stop.stop,
    audit.audit,
    ceiling.ceiling,
    status.status,
    trials.trials,
    show.show,
    serve.serve,
    export.export,
    apply.apply,
    compare.compare,
    judges.judges,
    panel.panel,
    gate.gate,
    fetch.fetch,
):
    app.command()(command)
app.add_typer(score.app, name="score")


def main() -> None:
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
