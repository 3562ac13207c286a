"""The words that organise a note and state nothing about the patient."""

import re

_SECTIONS = """
    subjective objective assessment plan plans impression history hpi hpc pmh pmhx psh fh fhx sh shx
    dh dhx ros cc pc complaint complaints medications meds allergies exam examination vitals results
    instructions recommendations diagnosis diagnoses disposition systems follow followup procedure
    procedures summary orders imaging labs immunizations management s o a p
    """
_SYSTEMS = """
    abdomen abdominal breast cardiac cardiovascular chest cv drug ears endocrine ent extremities
    eyes gait gastrointestinal genitourinary gi gu gynecologic gynecological head heart heent
    hematologic hematology hent immunologic immunology integumentary lungs lymphatic mental mouth
    msk musculoskeletal neck neuro neurologic neurological nose pelvic psych psychiatric
    psychological pulmonary resp respiratory skin throat vascular
    """
_OTHERS = """
    active additional advice agreement agreements allergy an and appearance associated auscultation
    background behavioral birth care chief clinical clinician code codes concerns constitutional
    consult consultation counseling counselling course current data date decision demographics
    details diagnostic diagnostics differential discharge discussion doctor education emergency
    encounter evaluation expectations family findings for functional general goals health
    healthcare home hospital hx ice ideas illness imp information inspection interval
    investigations issues key lab laboratory lifestyle list main maintenance making medical
    medication motion motor name net netting next note notes obstetric of office on orientation
    other palpation past patient personal pertinent physical prescriptions present presentation
    presenting preventive primary problem problems prognosis progress provider range reason
    reasoning referral referrals relevant report review reviewed safety secondary section sensation
    sensory signs soap social special specialist status steps strength studies surgical symptom
    symptoms system test testing tests the treatment treatments up visit vital
    """
_SECTION_WORDS = frozenset(_SECTIONS.split())
_BODY = frozenset(_SYSTEMS.split())
_WORDS = _SECTION_WORDS | _BODY | frozenset(_OTHERS.split())
_TROUBLES = frozenset(
    {"illness", "problem", "problems", "issues", "concerns", "symptom", "symptoms", "emergency"}
    | {"discharge", "allergy", "complaint", "complaints", "referral", "treatment", "procedure"}
)
_WORD = re.compile(r"[^\W_]+")
_MAX_WORDS = 7


def is_heading(text: str) -> bool:
    """Only the words decide, never capitals or `#`: a diagnosis set as a heading is a claim."""
    words = _WORD.findall(text.lower())
    states = not (_TROUBLES.isdisjoint(words) or _BODY.isdisjoint(words))  # "Heart problems"
    return 0 < len(words) <= _MAX_WORDS and _WORDS.issuperset(words) and not states


def names_section(text: str) -> bool:
    """`Plan` and `Family history` do; `Cardiovascular` is a label within a section."""
    return is_heading(text) and not _SECTION_WORDS.isdisjoint(_WORD.findall(text.lower()))
