"""What went wrong with one attempt, told by class and status alone."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto

import httpx

_OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)|max_model_len|maximum model length|prompt is too long"
    r"|max_(new_|completion_)?tokens.{0,40}(too large|must be (<=|less))|input token count",
    re.IGNORECASE,
)
_CONTEXT = re.compile(r"maximum context length is (\d+)")


class Kind(Enum):
    LOST = auto()
    """No answer came. The server may have restarted, perhaps with other weights."""
    HUNG = auto()
    """No answer came in time, which leaves the same doubt."""
    BROKEN = auto()
    """A server error, or an answer that cannot be read."""
    BUSY = auto()
    """A rate limit, which says nothing about the request."""
    OVERFLOW = auto()
    """The prompt and `max_tokens` together exceed the context."""
    REFUSED = auto()
    """This request is not acceptable, and will not be on another try."""
    FATAL = auto()
    """No request will be accepted until the user changes something."""


class Fault(Exception):
    def __init__(
        self, kind: Kind, label: str, retry_after: float = 0.0, context: int | None = None
    ) -> None:
        super().__init__(label)
        self.kind, self.retry_after, self.context = kind, retry_after, context


def fault_of(response: httpx.Response) -> Fault:
    """For a response that gave nothing usable."""
    status = response.status_code
    label = f"HTTP {status}"
    if status < 300:
        return Fault(Kind.BROKEN, "an unreadable reply")
    if status < 400:
        return Fault(Kind.FATAL, f"{label}; redirects are not followed, so give the final URL")
    if status in (401, 403):
        return Fault(Kind.FATAL, f"{label}; check the key in the variable that api_key_env names")
    if status == 402:
        return Fault(Kind.FATAL, f"{label}; check the account's credit")
    if status in (404, 405):
        return Fault(Kind.FATAL, f"{label}; check the model's name, and api_base (often …/v1)")
    if status in (408, 409, 425, 429) or status >= 500:
        return Fault(Kind.BUSY if status == 429 else Kind.BROKEN, label, _retry_after(response))
    if status == 413 or _OVERFLOW.search(response.text):
        stated = _CONTEXT.search(response.text)
        return Fault(Kind.OVERFLOW, label, context=int(stated[1]) if stated else None)
    return Fault(Kind.REFUSED, label)


def _retry_after(response: httpx.Response) -> float:
    header = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return 0.0
