"""Run the queue's `on_finish` command."""

import json
import os
import subprocess
from collections.abc import Callable

from pydantic import TypeAdapter, ValidationError

from knobs.harness.schema import Command
from knobs.yaml_file import YamlFile
from searcher.states import State
from searcher.views.searches import Log
from searcher.views.status import status
from visits.errors import InputError, RunError

TIMEOUT_SECONDS = 60


def announce(file: YamlFile, log: Log, fault: str | None, notify: Callable[[str], None]) -> None:
    """It reads the status on stdin. Whatever becomes of it, the night's result stands."""
    try:  # This key alone, as a typo in another is a fault to tell of.
        command = TypeAdapter(Command).validate_python(file.data.get("on_finish"))
    except ValidationError:
        return
    try:
        night = status(log)
    except (InputError, RunError):
        night = {"name": log.address.name, "state": State.FAILED, "verdict": None}
    if fault:
        night |= {"state": State.FAILED, "message": fault}
    told = {
        f"SCRIBE_SEARCH_{key.upper()}": str(night.get(key) or "")
        for key in ("name", "state", "verdict", "sentence", "message")
    }
    try:
        subprocess.run(
            command,
            input=json.dumps(night).encode(),
            stdout=2,  # Our stdout holds one JSON document.
            cwd=file.path.parent,
            env=os.environ | told,
            timeout=TIMEOUT_SECONDS,
            check=True,
        )
    except subprocess.CalledProcessError as error:
        notify(f"`on_finish` exited with status {error.returncode}.")
    except subprocess.TimeoutExpired:
        notify(f"`on_finish` was ended after {TIMEOUT_SECONDS} s.")
    except OSError as error:
        notify(f"`on_finish` could not be started: {error.strerror}.")
