"""Case sheets from JSON, in the shapes that other tools and models write."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from visits.cases import HEADINGS, LABELS, CaseSheet, Facts, Trap
from visits.columns import fold
from visits.errors import InputError
from visits.formats.json_records import read_values
from visits.limits import MAX_CASES, MAX_SHEET_CHARACTERS, MAX_SHEET_DEPTH
from visits.storable import storable

_OTHER_NAMES = {
    "id": "case_id encounter_id",
    "specialty": "speciality",
    "trap_type": "trap",
    "trap_detail": "trap_details trap_description",
    "hpi_facts": "hpi history_of_present_illness",
    "ros": "review_of_systems",
    "pmh": "past_medical_history",
    "current_meds": "current_medications medications meds",
    "vitals": "vital_signs",
    "exam_findings": "exam examination physical_exam",
}
_FIELDS = {fold(name): name for name in (*LABELS, *HEADINGS)}
_SYNONYMS = {fold(other): name for name, names in _OTHER_NAMES.items() for other in names.split()}
_OTHER_TRAP_NAMES = {
    Trap.STOPPED_MED: "stopped_meds stopped_medication discontinued_med discontinued_medication",
    Trap.DENIED_SYMPTOM: "denied_symptoms negated_symptom",
    Trap.INDIRECT_VALUE: "indirect_values indirect_number",
    Trap.FAMILY_HISTORY: "family_hx",
}
_TRAPS = {
    fold(n): trap for trap, names in _OTHER_TRAP_NAMES.items() for n in (trap, *names.split())
}


def read_case_sheets(path: Path) -> list[CaseSheet]:
    """The sheets in the file's order, which is the order of their transcripts."""
    entries: list[tuple[int | None, Any]] = []
    for line, value in read_values(path, whole=True):
        wrapped = _unwrapped(value)
        entries += [(line, value)] if wrapped is None else [(None, entry) for entry in wrapped]
        if len(entries) > MAX_CASES:
            raise InputError(f"has more than the limit of {MAX_CASES:,} cases", path)
    if not entries:
        raise InputError("holds no case", path)
    sheets = []
    for place, (at, entry) in enumerate(entries, 1):
        try:
            sheets.append(as_sheet(entry, place))
        except InputError as error:
            raise InputError(f"case {place}: {error.cause}", path, at) from None
    return sheets


def _is_sheet(value: Any) -> bool:
    return isinstance(value, dict) and any(
        _FIELDS.get(fold(key)) in ("trap_type", "chief_complaint") or fold(key) == "trap"
        for key in value
    )


def _unwrapped(value: Any, depth: int = 0) -> list[Any] | None:
    """The cases of `{"cases": [...]}` under any name, or of a mapping from id to case."""
    if not isinstance(value, dict) or _is_sheet(value) or depth > 2:
        return None
    if value and all(map(_is_sheet, value.values())):
        return list(value.values())
    lists = [
        cases
        for inner in value.values()
        if (cases := inner if isinstance(inner, list) else _unwrapped(inner, depth + 1))
        and any(map(_is_sheet, cases))
    ]
    return lists[0] if len(lists) == 1 else None


def as_sheet(entry: Any, place: int) -> CaseSheet:
    """One decoded entry. `place` stands in for a missing id."""
    if not isinstance(entry, dict):
        raise InputError('expected an object, like {"id": ..., "trap_type": ...}')
    named = {_FIELDS.get(fold(key)) for key in entry}
    fields: dict[str, Any] = {}
    extra: dict[str, Facts] = {}
    for key, value in entry.items():
        name = _FIELDS.get(fold(key))
        if name in fields:
            raise InputError(f"`{name}` is given twice")
        if name is None and (meant := _SYNONYMS.get(fold(key))) not in named | fields.keys():
            name = meant
        if name:
            fields[name] = value
        else:
            extra[key] = tuple(_facts(value))
    if isinstance(trap := fields.get("trap_type"), dict):
        parts = {fold(key).removeprefix("trap"): value for key, value in trap.items()}
        fields["trap_type"] = parts.pop("type", None)
        fields.setdefault("trap_detail", list(parts.values()))
    facts = {name: tuple(_facts(value)) for name, value in fields.items()}
    labels = {name: "; ".join(facts.pop(name, ())) for name in LABELS}
    sheet = CaseSheet(
        id=labels["id"] or str(place),
        specialty=labels["specialty"],
        complexity=labels["complexity"],
        trap_type=_trap(labels["trap_type"]),
        trap_detail=labels["trap_detail"],
        extra=extra,
        **facts,
    )
    if not any(facts.values()):
        raise InputError(f"it holds no facts; give any of {', '.join(HEADINGS)}")
    if len(sheet.as_text()) > MAX_SHEET_CHARACTERS:
        raise InputError(f"longer than the limit of {MAX_SHEET_CHARACTERS:,} characters")
    return sheet


def _trap(name: str) -> Trap:
    if trap := _TRAPS.get(fold(name)):
        return trap
    cause = "has no `trap_type`"
    if name:
        cause = f"unknown `trap_type` '{name}'" if len(name) < 40 else "unknown `trap_type`"
    raise InputError(f"{cause}; give exactly one of {', '.join(Trap)}")


def _facts(value: Any, depth: int = 0) -> Iterator[str]:
    """One fact a line, item or key. A mapping within a list, such as one drug, is one fact."""
    if depth > MAX_SHEET_DEPTH:
        raise InputError(f"nested more deeply than the limit of {MAX_SHEET_DEPTH}")
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (f"{key.replace('_', ' ')}: {fact}" for fact in _facts(inner, depth + 1))
    elif isinstance(value, list):
        for item in value:
            facts = list(_facts(item, depth + 1))
            yield from [", ".join(facts)] if facts and isinstance(item, dict) else facts
    elif isinstance(value, bool):
        yield "yes" if value else "no"
    elif value is not None:
        lines = storable(str(value)).splitlines()
        yield from filter(None, (" ".join(line.split()).removeprefix("- ") for line in lines))
