import pytest

from evaluators.invented import find_invented
from evaluators.lexicon import load_lexicon


def invented(note, transcript):
    return [invention.text for invention in find_invented(note, transcript, load_lexicon())]


@pytest.mark.parametrize(
    ("note", "transcript"),
    [
        ("Acetaminophen 1 g.", "take Tylenol, a thousand milligrams"),
        ("Lorazepam 0.5 mg.", "half a milligram of Ativan"),
        ("Lisinopril 20 mg.", "how much lisinopril? twenty a day"),
        ("Take two 5 mg tablets.", "a couple of the five milligram ones"),
        ("Ibuprofen 400-600 mg.", "Nurofen, four hundred to six hundred milligrams"),
        ("Hydrochlorothiazide.", "the hydro chlorothiazide"),
        ("Atorvastatin.", "I take lipator"),
        ("An NSAID and insulin.", "naproxen and Lantus"),
        ("HTN.", "your blood pressure has been high"),
        ("Anemia, diarrhea, dizziness.", "anaemic, with diarrhoea, and dizzy"),
        ("Denies dyspnea.", "any trouble breathing? no"),
        ("COPD.", "I have a C O P D diagnosis"),
        ("Psoriasis.", "it looks psoriatic, like soriasis"),
        ("BP 140/90, HR 72, T 98.6.", "one forty over ninety, seventy two, ninety eight point six"),
        ("Seen 10/20/2024. Vision 20/40. Glucose 110 mg/dL. Abdomen soft.", "hello"),
        ("Pulse normal.\n2. Return in 30 days.", "hello"),
    ],
)
def test_what_was_said_in_another_form_is_not_invented(note, transcript):
    assert invented(note, transcript) == []


@pytest.mark.parametrize(
    ("note", "transcript", "expected"),
    [
        ("Start warfarin. Coumadin teaching.", "rest and fluids", ["warfarin"]),
        ("Hydralazine.", "hydroxyzine", ["hydralazine"]),
        ("Prednisolone.", "prednisone", ["prednisolone"]),
        ("Aspirin.", "use it as a prn", ["aspirin"]),
        ("Statin.", "at the station", ["statin"]),
        ("Amoxicillin.", "an antibiotic", ["amoxicillin"]),
        ("Percocet.", "Tylenol", ["oxycodone"]),
        ("Hyperthyroidism.", "hypothyroidism", ["hyperthyroidism"]),
        ("Hypertension.", "your blood pressure is fine", ["hypertension"]),
        ("Type 2 diabetes.", "type one diabetes", ["type 2 diabetes"]),
        ("Lisinopril 50 mg.", "lisinopril five milligrams for fifty days", ["50 mg"]),
        ("Lorazepam 5 mg.", "lorazepam point five milligrams", ["5 mg"]),
        ("Levothyroxine 50 mg.", "levothyroxine fifty micrograms", ["50 mg"]),
        ("Warfarin 2 mg.", "warfarin, two five milligram tablets", ["2 mg"]),
        ("BP 150/90.", "one forty over ninety", ["blood pressure 150/90"]),
        ("Pulse: 72. SpO2 98%.", "I am 72 years old", ["pulse 72", "oxygen saturation 98"]),
        ("Temp 37.2°C.", "temperature thirty eight point two", ["temperature 37.2"]),
        ("Pulse 98.", "your oxygen is 98", ["pulse 98"]),
    ],
)
def test_what_was_never_said_is_listed_once(note, transcript, expected):
    assert invented(note, transcript) == expected


def test_the_users_terms_are_checked(tmp_path):
    (tmp_path / "terms.txt").write_text("zorblatinib")
    (found,) = find_invented("Start Zorblatinib.", "hello", load_lexicon(tmp_path / "terms.txt"))
    assert found.text == "zorblatinib"
