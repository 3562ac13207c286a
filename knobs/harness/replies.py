"""Read a harness's reply, and keep patient text out of what it says went wrong."""

import math
import re
from typing import Any

from knobs.output import Output
from visits.errors import Unscored
from visits.types import Transcript, Visit

_WORD = re.compile(r"\w+")
_HARMLESS = frozenset(
    "a an and are as at be by can could for from has in is it no not of on or out the this to too"
    " visit was with".split()
)


def masked(message: str, visit: Visit) -> str:
    """A harness's message with every word that the visit holds blanked, cut to one short line."""
    text = " ".join([visit.transcript.text if visit.transcript else "", *visit.strata.values()])
    private = set(_WORD.findall(text.lower())) - _HARMLESS
    # Quoted text often arrives with its line breaks escaped, which would glue an `n` to a word.
    line = " ".join(re.sub(r"\\[nrt]", " ", message[:2000]).split())
    return _WORD.sub(lambda word: "…" if word[0].lower() in private else word[0], line)[:200]


def _number(value: Any) -> float | Unscored:
    if isinstance(value, int | float) and abs(value) < 1e100 and math.isfinite(value):
        return float(value)
    return Unscored("the harness gave no finite number")


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "")


def read_reply(reply: dict[str, Any], visit: Visit) -> Output | Unscored:
    if error := reply.get("error"):
        return Unscored(f"the harness reported: {masked(_storable(str(error)), visit)}")
    note, transcript, metrics = reply.get("note"), reply.get("transcript"), reply.get("metrics")
    if not isinstance(note, str | None) or not isinstance(transcript, str | None):
        return Unscored("the harness's `note` and `transcript` must be text")
    if not isinstance(metrics, dict | None):
        return Unscored("the harness's `metrics` must map names to numbers")
    if note is not None and not note.strip():
        return Unscored("the note is empty")
    if not (note or transcript or metrics):
        return Unscored("the harness's reply is empty")
    return Output(
        _storable(note) if note else None,
        Transcript(_storable(transcript)) if transcript else None,
        {_storable(name): _number(value) for name, value in (metrics or {}).items()},
    )
