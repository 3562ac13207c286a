"""One spelling for a lower-case word: American, unaccented, with units abbreviated."""

import re
import unicodedata

_UNITS = {
    "mg": "milligram milligramme mgs milligramm milligrammi miligramo miligrama",
    "mcg": "microgram microgramme mcgs μg ug mikrogramm microgrammi microgramo micrograma",
    "g": "gram gramme gm",
    "kg": "kilogram kilogramme kilo kgs",
    "ml": "milliliter mls",
    "dl": "deciliter",
    "l": "liter",
    "mm": "millimeter",
    "cm": "centimeter",
    "meq": "milliequivalent",
    "mmol": "millimole",
    "lb": "pound lbs",
    "oz": "ounce",
    "unit": "unit iu",
    "puff": "puff",
    "degrees": "degree",
}
_WORDS = {
    form: unit
    for unit, names in _UNITS.items()
    for name in names.split()
    for form in (name, name + "s")
} | {
    "1st": "first",
    "2nd": "second",
    "3rd": "third",
    "4th": "fourth",
    "5th": "fifth",
    "ageing": "aging",
    "alright": "all right",
    "cannot": "can not",
    "dr": "doctor",
    "gonna": "going to",
    "grey": "gray",
    "licence": "license",
    "mould": "mold",
    "mum": "mom",
    "ok": "okay",
    "practise": "practice",
    "programme": "program",
    "wanna": "want to",
}
_BRITISH = [
    (re.compile(pattern), american)
    for pattern, american in [
        (r"(?<=[a-z])ae(?=m[aiort])|(?<=p)ae(?=di)|(?<=an)ae(?=s)|(?<=[cfn])ae(?=[cs][aeou])", "e"),
        (r"^ae(?=tio)|oe(?=dem|soph|str[aiou])|(?<=rrh)oe|(?<=pn)oe|(?<=^f)oe(?=t)", "e"),
        (r"^coeli", "celi"),
        (r"sulph", "sulf"),
        (r"leuco", "leuko"),
        (r"(behavi|col|fav|flav|hum|lab|neighb|od|rig|tum|vap)our", r"\1or"),
        (r"(cent|fib|goit|lit|met|theat|tit)re(s?)$", r"\1er\2"),
        (
            r"([a-z]{2}(?:al|an|ar|er|gn|il|im|it|in|on|or|un|at|og|ol|as))is(e[ds]?|ers?|ing|ations?)$",
            r"\1iz\2",
        ),
        (r"(anal|paral|dial)ys(ed?|ing)$", r"\1yz\2"),
        (r"(cancel|counsel|label|travel)l(ed|ing|ors?)$", r"\1\2"),
    ]
]
# Hebrew and Arabic are written with or without their vowel marks.
_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+|[\u0591-\u05bd\u05c1\u05c2\u064b-\u0652]+")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")


def fold(text: str) -> str:
    """Lower case, with plain forms for ligatures, digits and accented Latin letters."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", text).casefold().replace("æ", "ae").replace("œ", "oe")
    text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    return unicodedata.normalize("NFC", _ACCENTS.sub("", text))


def respell(word: str) -> list[str]:
    for pattern, american in _BRITISH:
        word = pattern.sub(american, word)
    return _WORDS.get(word, word).split()
