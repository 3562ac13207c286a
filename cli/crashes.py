"""Report our own faults by type and place alone: an exception's message may quote a visit."""

import logging
import traceback
from typing import Any


def described(error: BaseException) -> str:
    """The frames hold source code, and no values."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return (
        f"{frames}Internal error: {type(error).__name__}. Its message is withheld, as it may hold"
        " patient text or a key."
    )


def discreet_record(*arguments: Any, **options: Any) -> logging.LogRecord:
    """For the exceptions that libraries such as asyncio and uvicorn catch and log."""
    record = logging.LogRecord(*arguments, **options)
    if record.exc_info and (error := record.exc_info[1]):
        record.msg, record.args, record.exc_info = described(error), (), None
    return record
