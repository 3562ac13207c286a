import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluators.normalise import PAUSE, normalise, tokens


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No pain.", "no pain"),
        ("one forty over ninety", "140 over 90"),
        ("BP 140/90mmHg", "bp 140 over 90 mmhg"),
        ("a hundred and twenty-five micrograms", "125 mcg"),
        ("125µg", "125 mcg"),
        ("two point five milligrams", "2.5 mg"),
        ("2.50mg", "2.5 mg"),
        ("2,5 mg", "2.5 mg"),
        (".5 mg", "0.5 mg"),
        ("point one two five M G", "0.125 mg"),
        ("half a milligram", "0.5 mg"),
        ("½ tablet", "0.5 tablet"),
        ("1-1/2 tablets", "1.5 tablets"),
        ("12-½ mg", "12.5 mg"),
        ("1-1-1/2 tablets", "1 to 1.5 tablets"),
        ("1/4-1/2 tablet", "0.25 to 0.5 tablet"),
        ("1½ tablets", "1.5 tablets"),
        ("two and a half mils", "2.5 ml"),
        ("50,000 IU", "50000 unit"),
        ("fifty thousand international units", "50000 unit"),
        ("fifteen hundred", "1500"),
        ("two thousand five hundred and six", "2506"),
        ("one oh one point four degrees", "101.4 degrees"),
        ("ninety eight . six", "98.6"),
        ("nineteen ninety five", "1995"),
        ("5-10 mg/kg", "5 to 10 mg per kg"),
        ("two ten milligram tablets", "2 10 mg tablets"),
        ("five hundred two times a day", "500 2 times a day"),
        ("day one, forty milligrams", "day 1 40 mg"),
        ("at this point five days have passed", "at this point 5 days have passed"),
        ("at one point two weeks ago", "at 1 point 2 weeks ago"),
        ("at one point five milligrams", "at 1.5 mg"),
        ("um, a 5 mm nodule, mm", "a 5 mm nodule"),
        ("lisinopril (10 mg) b.i.d.", "lisinopril 10 mg bid"),
        ("ST elevation, A1c 7%", "st elevation a1c 7 percent"),
        ("an E M G", "an e m g"),
        ("Anaemia, oedema, diarrhoea, tumour", "anemia edema diarrhea tumor"),
        ("paediatric haemorrhage, faeces, two litres", "pediatric hemorrhage feces 2 l"),
        ("hospitalised; advised exercise", "hospitalized advised exercise"),
        ("I can’t, she does n't, it's Crohn's", "i can not she does not it is crohns"),
        ("Ménière", "meniere"),
        ("Болит голова", "болит голова"),
    ],
)
def test_normalises(text, expected):
    assert " ".join(normalise(text)) == expected


ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
ONES = f"{ONES} fifteen sixteen seventeen eighteen nineteen".split(" ")
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


def spoken(number, joint):
    for size, name in ((1000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = f"{joint}{spoken(number % size, joint)}" if number % size else ""
            return f"{spoken(number // size, joint)} {name}{rest}"
    if number < 20:
        return ONES[number]
    return TENS[number // 10 - 2] + (f"-{ONES[number % 10]}" if number % 10 else "")


@given(st.integers(0, 999_999), st.sampled_from([" ", " and "]), st.text("0123456789", max_size=3))
def test_a_spoken_dose_keeps_its_value(whole, joint, decimals):
    point = " point " + " ".join(ONES[int(digit)] for digit in decimals) if decimals else ""
    value, unit = normalise(f"{spoken(whole, joint)}{point} milligrams")
    assert (float(value), unit) == (float(f"{whole}.{decimals}"), "mg")
    assert normalise(f"{whole:,}.{decimals or 0}mg") == [value, unit]


WORDS = ["a", "and", "half", "point", "oh", "one", "twenty", "hundred", "5", "/", "1/2", "mm", "m"]


@given(st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_any_text_gives_words(text):
    assert all(word and word != PAUSE and " " not in word for word in normalise(text))


def test_tokens_keep_pauses():
    assert tokens("heart\nfailure, no") == ["heart", PAUSE, "failure", PAUSE, "no"]
