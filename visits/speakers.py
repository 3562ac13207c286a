"""Which labels at the start of a line can be a speaker."""

import re

_ROLE = re.compile(
    r"(?:doctor|doc|dr|physician|clinician|provider|gp|nurse|therapist|patient|pt|guest|speaker|spk"
    r"|interpreter|caregiver|carer|parent|mother|father|mom|mum|dad|wife|husband|daughter|son"
    r"|unknown|médico|medico|doctora|paciente|médecin|docteur|arzt|ärztin|patientin|医生|患者)"
    r"(?:[ _-]?(?:\d{1,3}|guest|family|clinician|speaker)|[ _][a-z])*|[dp]|s\d{1,2}",
    re.IGNORECASE,
)
_TITLED = re.compile(r"(?:dr|mr|mrs|ms|mx|prof)[. ] ?\S+(?: \S+){0,2}", re.IGNORECASE)
_QUALIFIER = re.compile(r" ?\([^()]*\)$")
# Headings that a clinician dictates, a file's own headings, and sounds that a transcriber marks.
_NO_SPEAKER = re.compile(
    r"\b(?:plan|assessment|impression|diagnos[ie]s|subjective|objective|history|hpi|pmh|ros|cc"
    r"|complaint|exam|examination|findings|vitals?|signs|bp|pressure|pulse|rate|temp|temperature"
    r"|weight|height|labs?|results?|imaging|medications?|meds|dose|rx|allerg(?:y|ies)|symptoms?"
    r"|follow[- ]?up|instructions?|recommendations?|summary|notes?|problems?|reason|treatment"
    r"|general|heart|lungs|abdomen|skin|first|second|third|next|step|number|example|question"
    r"|date|time|dob|mrn|age|name|id|location|title|transcript|duration|https?|warning|important"
    r"|inaudible|unintelligible|crosstalk|silence|pause|noise|music|laugh\w*|cough\w*|sigh\w*)\b",
    re.IGNORECASE,
)


def is_role(label: str) -> bool:
    """A speaker wherever it stands: `Doctor`, `SPEAKER_00`, `Dr. Lee`, `Patient (Ana)`."""
    label = _QUALIFIER.sub("", label)
    return bool(
        _ROLE.fullmatch(label) or (_TITLED.fullmatch(label) and could_be_name(label.title()))
    )


def could_be_name(label: str) -> bool:
    """A speaker if the rest of the transcript bears it out."""
    words = _QUALIFIER.sub("", label).split()
    capitals = all(not word[0].islower() for word in words[:1] + words[-1:])
    return 0 < len(words) <= 4 and capitals and not _NO_SPEAKER.search(label)
