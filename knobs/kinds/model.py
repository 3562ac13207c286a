"""`model`: which of the queue's models writes the note."""

from typing import Any

from knobs.kind import Context, Kind, one_of
from knobs.space import Value
from visits.schema import wrong


def _parse(declared: Any, context: Context) -> Value:
    if not context.models:
        raise wrong("declare this model under `models` first")
    alias = one_of(declared, context.models, "a model declared under `models`")
    return Value(alias, spec=alias, setting=alias, models=(alias,))


MODEL = Kind(_parse, default=lambda context: context.scribe)
