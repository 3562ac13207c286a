"""`prompt_addition`: a few more lines after the prompt, whichever prompt that is."""

from pathlib import Path
from typing import Any

from knobs.fixes import load_fixes
from knobs.kind import Context, Kind, one_of
from knobs.kinds.prompt import PROMPT
from knobs.space import Value
from visits.schema import wrong


def _parse(declared: Any, context: Context) -> Value:
    if isinstance(declared, str) and declared.lower() == "none":
        return Value("none", spec="none", setting="")
    if isinstance(declared, dict) or Path(str(declared)).suffix.lower() in (".txt", ".md"):
        return PROMPT.parse(declared, context)
    if isinstance(declared, str):
        fixes = load_fixes(context.fixes)
        if declared in fixes or len(declared.split()) == 1:
            fix = fixes[one_of(declared, fixes, "a fix of the library")]
            return PROMPT.parse({"name": fix.name, "text": fix.text}, context)
    raise wrong("expected `none`, a fix's name, {name: …, text: …} or {name: …, file: …}")


PROMPT_ADDITION = Kind(_parse, default=lambda _: "none")
