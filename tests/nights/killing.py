"""Signal this process at a chosen step of its work with the database.

Only the database outlives a kill, so these steps are the moments that can differ. Unlike a timer,
they are spread alike on a fast machine and on a busy one.
"""

import os
import traceback
from pathlib import Path

from sqlalchemy import Engine, event

from searcher import checkpoints

PHASES = {
    "migrate": "migration",
    "open_session": "start-up",
    "restore": "restoring",
    "save": "checkpoint",
    "audit": "audit",
    "evaluate": "evaluation",
}


def _phase():
    names = (frame.f_code.co_name for frame, _ in traceback.walk_stack(None))
    return next((PHASES[name] for name in names if name in PHASES), "other")


def _requests():
    log = Path("requests.jsonl")
    return log.read_bytes().count(b"\n") if log.exists() else 0


def signal_at(number, phase=None, steps=0, requests=0):
    """Wait until the harness has read `requests`, then for `phase`, then for `steps` more
    statements or commits. The phase that the signal met is added to `signalled.txt`."""
    begun = False
    if phase == "checkpoint":
        checkpoints.CHECKPOINT_SECONDS = 0.01

    def step(*_):
        nonlocal steps, begun
        begun = begun or (_requests() >= requests and phase in (None, _phase()))
        if begun and (steps := steps - 1) == -1:
            with Path("signalled.txt").open("a") as log:
                print(_phase(), file=log)
            os.kill(os.getpid(), number)

    for name in "before_cursor_execute", "commit":
        event.listen(Engine, name, step)
