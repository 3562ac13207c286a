"""The terms that a recogniser is told to expect."""

import re
from pathlib import Path

from knobs.kind import Context
from visits.schema import wrong
from visits.text import read_text

MAX_BYTES = 100_000


def read_vocabulary(declared: list[str] | str, context: Context) -> tuple[str, ...]:
    """A list, `medical`, `none`, or a file with commas or line ends between its terms."""
    if isinstance(declared, list):
        terms = declared
    elif declared.lower() == "none":
        terms = []
    else:
        shipped = declared.lower() == "medical"
        path = Path(__file__).with_name("medical.txt") if shipped else Path(declared).expanduser()
        if not (path := context.folder / path).is_file():
            raise wrong("expected a list of terms, `medical`, or a file that exists")
        terms = re.split(r"[\n;\t]|,(?!\d)", re.sub("#.*", "", read_text(path, MAX_BYTES)))
        if not "".join(terms).strip():
            raise wrong(f"{path} holds no terms")
    return tuple(dict.fromkeys(tidy for term in terms if (tidy := " ".join(term.split()))))
