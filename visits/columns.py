"""Which of a table's columns are ours, under the names that people give them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from visits.errors import InputError

# For each column, groups of names from the most telling to the least. The first group that the
# table uses decides, and two names from that group are ambiguous.
Names = Mapping[str, Sequence[str]]

_IDS = (
    "id",
    "visit_id encounter_id consultation_id dialogue_id conversation_id test_id",
    "case_id file_id uid visit encounter",
)
_REMEDY = "rename a column or, in a queue file, name it under `columns`"
_PLAIN_NOTE = "section_text clinical_note soap_note note_text"
_REFERENCE_NOTE = (
    "reference_note reference_summary reference_summaries ref_note gold_note gold_summary"
    " ground_truth_note"
)

VISIT_NAMES: Names = {
    "id": _IDS,
    "transcript": (
        "transcript",
        "transcripts dialogue dialogues dialog conversation transcript_text",
        "transcription",
    ),
    "audio": ("audio", "audio_path audio_file audio_filepath recording"),
    "note": (
        _REFERENCE_NOTE,
        "note reference",
        _PLAIN_NOTE,
        "ground_truth",
        "notes summary",
    ),
    "slice": ("slice", "split"),
    "patient": ("patient_id", "patient", "mrn subject_id"),
}
NOTE_NAMES: Names = {
    "id": _IDS,
    "note": (
        "prediction predicted_note generated_note model_note automatic_summary system_output"
        " predictions predicted_summary generated_summary ai_note model_output",
        "note",
        _PLAIN_NOTE,
        "notes summary output",
        "generated predicted pred hypothesis candidate",
        "reference reference_note text",
    ),
}


def fold(name: str) -> str:
    """A name without its letter case, spacing and punctuation, unless that is all it has."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name.strip()


@dataclass(frozen=True)
class Columns:
    """What a reader looks for in a header."""

    names: Names
    needs: tuple[str, ...]
    """Beside `id`, a table has at least one of these."""
    chosen: Mapping[str, str] = field(default_factory=dict)
    """Our name → the user's column, which replaces the usual names."""

    def matches(self, header: Iterable[str]) -> dict[str, list[str]]:
        """For each of our columns that the header has, the names that could be it."""
        folded = [(fold(name), name) for name in header if len(name) < 200]
        taken = {fold(name) for name in self.chosen.values()}
        found = {}
        for ours, groups in self.names.items():
            usual = ({fold(name) for name in group.split()} - taken for group in groups)
            for group in [{fold(self.chosen[ours])}] if ours in self.chosen else usual:
                if names := [name for key, name in folded if key in group]:
                    found[ours] = names
                    break
        return found

    def lacks(self, header: Iterable[str]) -> str | None:
        """Why this is not the header, if it is not. It may be a patient's row: never quote it."""
        found = self.matches(header)
        for ours, theirs in self.chosen.items():
            if ours not in found:
                return f"no column '{theirs}', which `columns` gives for {ours}"
        # Speech can stand in for an id. But a lone cell such as "Transcripts" may be a title.
        speech = found.keys() & {"transcript", "audio"} and (self.chosen or len(found) > 1)
        for choices in [self.needs] if speech else [("id",), self.needs]:
            if not found.keys() & choices:
                names = " or ".join(f"'{name}'" for name in choices)
                return f"no {names} column; {_REMEDY}"
        return None

    def locate(self, header: Sequence[str], path: Path, line: int | None) -> dict[str, str]:
        """Our name → the header's."""
        if cause := self.lacks(header):
            raise InputError(cause, path, line)
        found = self.matches(header)
        for ours, names in found.items():
            if len(names) > 1:
                cause = f"both '{names[0]}' and '{names[1]}' could be the {ours} column"
                raise InputError(f"{cause}; {_REMEDY}", path, line)
        return {ours: names[0] for ours, names in found.items()}
