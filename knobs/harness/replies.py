"""Read a harness's reply."""

import math
from typing import Any

from knobs.harness.masking import Mask
from knobs.output import Output
from visits.errors import Unscored
from visits.storable import storable
from visits.types import Transcript, Visit


def _number(value: Any) -> float | Unscored:
    if isinstance(value, int | float) and abs(value) < 1e100 and math.isfinite(value):
        return float(value)
    return Unscored("the harness gave no finite number")


def read_reply(reply: dict[str, Any], visit: Visit, mask: Mask) -> Output | Unscored:
    if error := reply.get("error"):
        return Unscored(f"the harness reported: {mask(str(error), visit)}")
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
        storable(note) if note else None,
        Transcript(storable(transcript)) if transcript else None,
        {storable(name): _number(value) for name, value in (metrics or {}).items()},
    )
