"""`apply`"""

import signal
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from cli.output import JsonOption, OutOption, print_json, tell, writing_to
from searcher.figures import counted
from visits.errors import InputError, RunError, Unscored
from visits.types import Visit


def apply(
    export: Annotated[Path, typer.Argument(help="A file that `export` wrote.")],
    visits: Annotated[Path, typer.Argument(help="A table, a data set's folder, or `bundled`.")],
    out: OutOption = None,
    json: JsonOption = False,
) -> None:
    """Write notes with an exported config, as JSON Lines or, by --out's ending, CSV or JSON."""
    from cli.progress import Display
    from knobs.export import Export
    from searcher.watching import Progress
    from visits.sources import read_visits
    from visits.writing import table_writer

    if out and out.resolve() in (export.resolve(), visits.resolve()):
        raise InputError("--out would overwrite an input", out)
    # Ending as on Ctrl-C stops the harness, which runs in a process group of its own.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    write = table_writer(out)
    config, cohort = Export(export, tell), read_visits(visits)
    with writing_to(out) as file:
        done, display = count(1), Display()

        def report(visit: Visit, note: str | Unscored) -> None:
            if isinstance(note, Unscored):
                display.notify(f"{visit.id} has no note: {note.reason}")
            display.progress(Progress(next(done), len(cohort), None, "writing notes"))

        with display:
            notes = config.write_notes(cohort, report)
        rows = [
            {"id": visit.id, "note": None, "unscored": note.reason}
            if isinstance(note, Unscored)
            else {"id": visit.id, "note": note, "unscored": None}
            for visit, note in zip(cohort, notes, strict=True)
        ]
        if not (written := sum(row["unscored"] is None for row in rows)):
            raise RunError("no note could be written")
        if out or not json:
            write(file, rows)
    tell(f"Wrote {counted(written, 'note')} for {counted(len(rows), 'visit')}.")
    if json:
        print_json({"count": written, "notes": rows})
