"""`correction`: mend what the recogniser misheard."""

from typing import Any

from knobs.desk import Desk
from knobs.kind import Context, Kind, one_of
from knobs.space import Value
from visits.errors import Unscored
from visits.types import Transcript


async def _none(_: Desk, transcript: Transcript) -> Transcript | Unscored:
    return transcript


def _parse(declared: Any, _: Context) -> Value:
    name = one_of(declared, ["none"], "a correction")
    return Value(name, spec=name, setting=_none)


CORRECTION = Kind(_parse, default=lambda _: "none")
