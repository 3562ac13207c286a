"""Numbers spoken in a language other than English, so that a true dose is no invention."""

# Common words of each language that are rare in English speech.
_COMMON = {
    "en": "the and you is it have of that what any my your with",
    "de": "der das und ich sie ist nicht habe haben ein eine mit ihnen",
    "es": "el los las que y una con tengo tiene por usted le está",
    "fr": "le les et je vous est pas une des que avec pour mal",
    "it": "il che e di non ho una è sono della mi lei prendo",
    "nl": "de het en ik u een niet heb heeft van dat mijn",
    "pt": "o os que e não uma com tenho tem você está de",
}
_WORDS = {language: frozenset(words.split()) for language, words in _COMMON.items()}
_ENOUGH = 3
_SAMPLE = 4000


def with_digits(transcript: str) -> str:
    """English is left as it is, for `evaluators.numbers`, which knows how doses are spoken."""
    words = set(transcript[:_SAMPLE].lower().split())
    language = max(_WORDS, key=lambda language: len(words & _WORDS[language]))
    if language == "en" or len(words & _WORDS[language]) < _ENOUGH:
        return transcript
    from text_to_num import alpha2digit

    return str(alpha2digit(transcript, language, threshold=0))
