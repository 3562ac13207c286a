"""`prompt`: the instruction that follows the transcript."""

import re
from pathlib import Path
from typing import Any

from knobs.kind import Context, Kind, one_of
from knobs.space import Value
from visits.schema import QueuePath, Section, wrong
from visits.text import read_text

LIBRARY = {path.stem: path for path in sorted(Path(__file__).with_name("prompts").glob("*.txt"))}
DEFAULT_PROMPT = "soap"
MAX_CHARACTERS = 200_000
_PLACEHOLDER = re.compile(r"[{$]\s*(transcript|dialogue|conversation)\b", re.IGNORECASE)


class OwnPrompt(Section):
    name: str | None = None
    file: QueuePath | None = None
    text: str | None = None


def _parse(declared: Any, context: Context) -> Value:
    if isinstance(declared, str) and Path(declared).suffix.lower() in (".txt", ".md"):
        declared = {"file": declared}
    if not isinstance(declared, dict):
        if isinstance(declared, str) and re.search(r"[\s/\\]", declared):
            raise wrong("write a prompt of your own as {file: …} or {name: …, text: …}")
        name = one_of(declared, LIBRARY, "a shipped prompt")
        declared = {"name": name, "file": LIBRARY[name]}
    own = context.section(OwnPrompt, declared)
    if own.file and own.text is None:
        name, text = own.name or own.file.stem, read_text(own.file).strip()
    elif own.name and own.text is not None and not own.file:
        name, text = own.name, own.text.strip()
    else:
        raise wrong("a prompt of your own takes a `file`, or a `name` and a `text`")
    if not text:
        raise wrong(f"the prompt '{name}' is empty")
    if len(text) > MAX_CHARACTERS:
        raise wrong(f"the prompt '{name}' is over the limit of {MAX_CHARACTERS:,} characters")
    if _PLACEHOLDER.search(text):
        context.notify(
            f"The prompt '{name}' seems to hold a placeholder. It is sent as it is written,"
            " after the transcript."
        )
    return Value(name, spec={"name": name, "text": text}, setting=text, content=text)


PROMPT = Kind(_parse, default=lambda _: DEFAULT_PROMPT)
