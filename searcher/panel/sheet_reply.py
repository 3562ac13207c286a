"""The part of a case sheet that a model writes: its schema, and the reading of a reply."""

import json
from dataclasses import replace
from typing import Any

from evaluators.lexicon import Lexicon
from searcher.panel.briefs import Brief
from searcher.panel.traps import sheet_fault
from visits.case_file import as_sheet
from visits.cases import HEADINGS, CaseSheet
from visits.errors import InputError, Unscored

MAX_FACTS = 80
_TEXT = ("trap_detail", "demographics", "chief_complaint")
_NEVER_EMPTY = (*_TEXT, "hpi_facts", "assessment", "plan")
_FIELDS = ("trap_detail", *HEADINGS)

SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        name: {"type": "string"}
        if name in _TEXT
        else {"type": "array", "items": {"type": "string"}}
        for name in _FIELDS
    },
    "required": list(_FIELDS),
    "additionalProperties": False,
}


def read_sheet(text: str, brief: Brief, lexicon: Lexicon) -> CaseSheet | Unscored:
    """The brief, never the model, gives the id, specialty, complexity and trap."""
    try:
        entry, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        return Unscored("the reply held no JSON object")
    entry = {key.lower(): value for key, value in entry.items()}
    if absent := [name for name in _FIELDS if name not in entry]:
        return Unscored(f"the reply lacked {', '.join(absent)}")
    try:
        written = {name: entry[name] for name in _FIELDS}
        sheet = as_sheet(written | {"trap_type": brief.trap}, brief.number)
    except InputError as error:
        return Unscored(f"the reply was no sheet: {error.cause}")
    if empty := [name for name in _NEVER_EMPTY if not getattr(sheet, name)]:
        return Unscored(f"the reply left {', '.join(empty)} empty")
    if sum(map(len, sheet.facts().values())) > MAX_FACTS:
        return Unscored(f"the reply had more than {MAX_FACTS} facts")
    if fault := sheet_fault(sheet, lexicon):
        return Unscored(f"the reply's {fault}")
    return replace(sheet, specialty=brief.specialty, complexity=brief.complexity)
