"""Run commands in processes of their own, forked from one that has paid for the imports."""

import gc
import multiprocessing
import os
import sys

from cli.main import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        __name__,
        "alembic.ddl",
        "cli.progress",
        "searcher.running",
        "searcher.starting",
        "searcher.store.migrating",
        "sqlalchemy.dialects.sqlite",
        "pytest",
    ]
)


def _command(folder, words, prepare, arguments):
    gc.freeze()  # A collection would copy every page that it shares with its parent.
    os.chdir(folder)
    for number, name in (1, "out.txt"), (2, "err.txt"):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number)
    sys.argv = ["scribe-search", *words]
    if prepare:
        prepare(*arguments)
    main()


def fork(project, *words, prepare=None, arguments=()):
    """Its output goes to `out.txt` and `err.txt`. `prepare(*arguments)` runs in it first."""
    process = _CONTEXT.Process(
        target=_command, args=(project.folder, words, prepare, arguments), daemon=True
    )
    process.start()
    return process


def ended(process):
    process.join(120)
    code = process.exitcode
    process.kill()
    return code
