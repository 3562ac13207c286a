"""A panel's folder: `case_sheets.json`, and one `encounter_NN.md` for each case."""

import re
from collections import Counter
from pathlib import Path

from visits.case_file import read_case_sheets
from visits.cases import CaseSheet, Trap
from visits.errors import InputError
from visits.folders import list_files
from visits.slicing import SHARES, wording
from visits.strata import is_label
from visits.text import read_document
from visits.turns import parse_turns
from visits.types import Slice, Transcript, Visit

SHIPPED_PANEL = Path(__file__).with_name("shipped_panel")
SHEETS = "case_sheets.json"
TRANSCRIPTS = "transcripts"

_ENCOUNTER = re.compile(r"encounter[ _-]?(\d{1,6})\.(?:md|txt)", re.IGNORECASE)
_NAMES_A_TRAP = re.compile(
    r"(?<![a-z])trap(?![a-z])|" + "|".join(trap.replace("_", "[ _-]") for trap in Trap),
    re.IGNORECASE,
)
_TRAP_FIELD = re.compile(r"\W{0,9}trap[ _]?(?:type|details?)?\W{0,3}:", re.IGNORECASE)


def encounter_id(place: int) -> str:
    """A case's visit id and file name. A sheet's own id could give its trap away to a scribe."""
    return f"encounter_{place:02d}"


def find(path: Path) -> Path | None:
    """The panel's folder, if `path` is one or is its file of sheets."""
    if path.name.lower() == SHEETS and path.is_file():
        return path.parent
    return path if path.is_dir() and _child(path, SHEETS) else None


def read(folder: Path) -> list[Visit]:
    """One visit a case, in the sheets' order."""
    sheets = read_case_sheets(_child(folder, SHEETS) or folder / SHEETS)
    files = _transcript_files(folder, len(sheets))
    texts = [_spoken(file, sheet) for file, sheet in zip(files, sheets, strict=True)]
    cases = zip(sheets, texts, _slices(sheets, texts), strict=True)
    return [
        Visit(encounter_id(place), slice_, Transcript(text), strata=_strata(sheet), sheet=sheet)
        for place, (sheet, text, slice_) in enumerate(cases, 1)
    ]


def encounter_files(folder: Path) -> list[tuple[int, Path]]:
    """Each transcript beside the sheets or in `transcripts/`, with its number."""
    below = _child(folder, TRANSCRIPTS)
    files = list_files(folder) + (list_files(below) if below and below.is_dir() else [])
    return [(int(match[1]), file) for file in files if (match := _ENCOUNTER.fullmatch(file.name))]


def _child(folder: Path, name: str) -> Path | None:
    return min(folder.glob("".join(f"[{c}{c.upper()}]" for c in name)), default=None)


def _transcript_files(folder: Path, cases: int) -> list[Path]:
    files: dict[int, Path] = {}
    for place, file in encounter_files(folder):
        if not 1 <= place <= cases:
            cause = f"has no case: {SHEETS} holds {cases}, and they count from {encounter_id(1)}"
            raise InputError(cause, file)
        first = files.setdefault(place, file)
        if first != file and read_document(first) != read_document(file):
            raise InputError(f"differs from {first}, and both are case {place}; remove one", file)
    for place in range(1, cases + 1):
        if place not in files:
            cause = f"there is no {encounter_id(place)}.md, here or in {TRANSCRIPTS}/"
            raise InputError(f"case {place}: {cause}", folder)
    return [files[place] for place in range(1, cases + 1)]


def _spoken(file: Path, sheet: CaseSheet) -> str:
    """The file's text, less any line outside the talk that gives the trap away."""
    text = read_document(file)
    talk = (turn.text for turn in parse_turns(text) if turn.speaker and not _heads(turn.speaker))
    start = text.rfind("\n", 0, max(text.find(next(talk, "").partition("\n")[0]), 0)) + 1
    kept = [
        line
        for line in text[:start].splitlines(keepends=True)
        if not _NAMES_A_TRAP.search(line) and not (sheet.trap_detail and sheet.trap_detail in line)
    ]
    kept += [line for line in text[start:].splitlines(True) if not _TRAP_FIELD.match(line)]
    if not (text := "".join(kept).strip()):
        raise InputError("is empty", file)
    return text


def _heads(label: str) -> bool:
    """Whether a label is a line of a file's header, though it could be a speaker's name."""
    return bool(_NAMES_A_TRAP.search(label)) or label.lower() in ("specialty", "complexity", "case")


def _strata(sheet: CaseSheet) -> dict[str, str]:
    """Strata reach the user's harness, so they say nothing of the facts or the trap."""
    labels = {"specialty": sheet.specialty, "complexity": sheet.complexity}
    return {
        name: value
        for name, value in labels.items()
        if value and is_label(value) and not _NAMES_A_TRAP.search(value)
    }


def _slices(sheets: list[CaseSheet], texts: list[str]) -> list[Slice]:
    """Dealt in order, as a hash could leave a small panel's slice empty or with one kind of trap.

    A case goes to an empty slice, else to the one that is furthest below its share of that trap.
    Later cases play no part, so appending moves none.
    """
    dealt: Counter[tuple[Slice, Trap]] = Counter()
    by_wording: dict[bytes, Slice] = {}
    slices = []
    for sheet, text in zip(sheets, texts, strict=True):
        fullness = {
            name: (
                any(dealt[name, trap] for trap in Trap),
                (dealt[name, sheet.trap_type] + 0.5) / share,
            )
            for name, share in SHARES.items()
        }
        slices.append(by_wording.setdefault(wording(text), min(fullness, key=fullness.__getitem__)))
        dealt[slices[-1], sheet.trap_type] += 1
    return slices
