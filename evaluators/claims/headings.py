"""The words that organise a note and state nothing about the patient."""

import re

_SECTIONS = """
    subjective objective assessment plan plans impression history hpi hpc pmh pmhx psh fh fhx sh shx
    dh dhx ros cc pc complaint complaints medications meds allergies exam examination vitals results
    instructions recommendations diagnosis diagnoses disposition systems follow followup procedure
    procedures summary orders imaging labs immunizations management s o a p
    """
_OTHERS = """
    abdomen abdominal active additional advice agreement agreements allergy an and appearance
    associated auscultation background behavioral breast cardiac cardiovascular care chest chief
    clinical clinician code codes concerns constitutional consult consultation counseling
    counselling course current cv data date decision demographics details diagnostic diagnostics
    differential discharge discussion doctor drug ears education emergency encounter endocrine ent
    evaluation expectations extremities eyes family findings for functional gastrointestinal general
    genitourinary gi goals gu gynecologic gynecological head health heart heent hematologic home
    hospital hx ice ideas illness immunologic imp information inspection integumentary interval
    investigations issues key lab laboratory lifestyle list lungs lymphatic main maintenance making
    medical medication mental mouth msk musculoskeletal name neck net netting neuro neurologic
    neurological next nose note notes obstetric of office on other palpation past patient personal
    pertinent physical prescriptions present presentation presenting preventive primary problem
    problems prognosis progress provider psych psychiatric pulmonary reason reasoning referral
    referrals relevant report resp respiratory review reviewed safety secondary section signs skin
    soap social specialist status steps studies surgical symptom symptoms system test testing tests
    the throat treatment treatments up vascular visit vital
    """
SECTION_WORDS = frozenset(_SECTIONS.split())
HEADING_WORDS = SECTION_WORDS | frozenset(_OTHERS.split())
_WORD = re.compile(r"[^\W_]+")
_MAX_WORDS = 7


def is_heading(text: str) -> bool:
    """Only the words decide, never capitals or `#`: a diagnosis set as a heading is a claim."""
    words = _WORD.findall(text.lower())
    return 0 < len(words) <= _MAX_WORDS and HEADING_WORDS.issuperset(words)


def names_section(text: str) -> bool:
    """`Plan` and `Family history` do; `Cardiovascular` is a label within a section."""
    return is_heading(text) and not SECTION_WORDS.isdisjoint(_WORD.findall(text.lower()))
