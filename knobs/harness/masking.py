"""Keep patient text out of what a harness says went wrong."""

import errno
import os
import re
from http import HTTPStatus
from pathlib import Path

from visits.storable import storable
from visits.types import Visit

_WORD = re.compile(r"\w+")
_EXCEPTION = re.compile(r"[A-Z][A-Za-z]*(Error|Exception)")
_HARMLESS = frozenset(
    "a an and are as at be by can could for from has in is it no not of on or out the this to too"
    " visit was with".split()
)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


class Mask:
    """Shows only words known to come from elsewhere: the harness's code, or common errors.

    Blanking the visit's words would not do: a message may quote a paraphrase, what was heard in a
    recording, or another visit.
    """

    def __init__(self, source: str) -> None:
        common = Path(__file__).with_name("error_words.txt").read_text("utf-8")
        system = map(os.strerror, errno.errorcode)
        http = (f"{status.value} {status.phrase}" for status in HTTPStatus if status >= 400)
        self._known = _words(" ".join([source, common, *system, *http]))

    def __call__(self, message: str, visit: Visit) -> str:
        """The message as one short line."""
        said = visit.transcript.text if visit.transcript else ""
        private = _words(" ".join([said, *visit.strata.values()]))

        def shown(match: re.Match[str]) -> str:
            word = match[0].lower()
            known = word in self._known or _EXCEPTION.fullmatch(match[0])
            return match[0] if word in _HARMLESS or (known and word not in private) else "…"

        line = " ".join(storable(message[:2000]).split())
        return _WORD.sub(shown, line)[:200]
