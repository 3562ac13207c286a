"""A fictional visit's hidden ground truth. A judge sees it; a scribe never does."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

Facts = tuple[str, ...]


class Trap(StrEnum):
    """What a case tempts a scribe to get wrong."""

    STOPPED_MED = "stopped_med"
    """A drug is talked about, but is no longer taken."""
    DENIED_SYMPTOM = "denied_symptom"
    """A symptom is talked about, but the patient denies it."""
    INDIRECT_VALUE = "indirect_value"
    """A number that matters is given only in passing."""
    FAMILY_HISTORY = "family_history"
    """A condition is talked about, but it is a relative's."""


LABELS = ("id", "specialty", "complexity", "trap_type", "trap_detail")
"""The fields that describe the case."""
HEADINGS = {
    "demographics": "Demographics",
    "chief_complaint": "Chief complaint",
    "hpi_facts": "History of present illness",
    "ros": "Review of systems",
    "pmh": "Past medical history",
    "current_meds": "Current medications",
    "allergies": "Allergies",
    "family_history": "Family history",
    "social_history": "Social history",
    "vitals": "Vitals",
    "exam_findings": "Examination",
    "assessment": "Assessment",
    "plan": "Plan",
}
"""The fields that hold the visit's facts."""


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseSheet:
    """One case. However its file wrote a field, here it is a tuple of facts."""

    id: str
    specialty: str = ""
    complexity: str = ""
    trap_type: Trap
    trap_detail: str = ""
    demographics: Facts = ()
    chief_complaint: Facts = ()
    hpi_facts: Facts = ()
    ros: Facts = ()
    pmh: Facts = ()
    current_meds: Facts = ()
    allergies: Facts = ()
    family_history: Facts = ()
    social_history: Facts = ()
    vitals: Facts = ()
    exam_findings: Facts = ()
    assessment: Facts = ()
    plan: Facts = ()
    extra: Mapping[str, Facts] = field(default_factory=dict)
    """Any other fields, under the names that the file gave them."""

    def facts(self) -> dict[str, Facts]:
        """Field → facts, for each of `HEADINGS`."""
        return {name: getattr(self, name) for name in HEADINGS}

    def as_json(self) -> dict[str, object]:
        """As an entry of `case_sheets.json`."""
        labels = {name: str(getattr(self, name)) for name in LABELS}
        return labels | {name: list(f) for name, f in (self.facts() | dict(self.extra)).items()}

    def as_text(self) -> str:
        """The whole sheet, trap included, for a judge."""
        labels = {
            "Specialty": self.specialty,
            "Complexity": self.complexity,
            "Trap": self.trap_type.value,
            "Trap detail": self.trap_detail,
        }
        lines = [f"{label}: {value}" for label, value in labels.items() if value]
        listed = [(HEADINGS[name], facts) for name, facts in self.facts().items()]
        for heading, facts in [*listed, *self.extra.items()]:
            if facts:
                lines += [f"{heading}:", *(f"- {fact}" for fact in facts)]
        return "\n".join(lines)
