"""`prompt_addition`: a few more lines after the prompt, whichever prompt that is."""

from pathlib import Path
from typing import Any

from knobs.kind import Context, Kind
from knobs.kinds.prompt import PROMPT
from knobs.space import Value
from visits.schema import wrong


def _parse(declared: Any, context: Context) -> Value:
    if isinstance(declared, str) and declared.lower() == "none":
        return Value("none", spec="none", setting="")
    if isinstance(declared, dict) or Path(str(declared)).suffix.lower() in (".txt", ".md"):
        return PROMPT.parse(declared, context)
    raise wrong("expected `none`, {name: …, text: …} or {name: …, file: …}")


PROMPT_ADDITION = Kind(_parse, default=lambda _: "none")
