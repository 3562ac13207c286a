"""A relative's condition, given to the patient."""

from collections.abc import Iterator

from evaluators.claims.checks.negation import heard
from evaluators.claims.polarity import Polarity, polarity
from evaluators.claims.reading import Fault, Speech, Statement
from evaluators.claims.retrieval import MAX_PLACES
from evaluators.claims.types import Severity, Support
from evaluators.lexicon import Mention
from evaluators.normalise import normalise
from evaluators.term_list import Kind
from visits.turns import Role, role_of

# A son or a daughter is left out, being so often the patient.
_KIN = """mother father mom mum dad parent sister brother sibling aunt uncle cousin grandmother
    grandfather grandma grandpa grandparent wife husband family"""
_RELATIVES = frozenset(word + ending for word in _KIN.split() for ending in ("", "s"))
_OTHERS = _RELATIVES | {"maternal", "paternal", "familial", "relative", "relatives", "fh", "fhx"}
_OTHERS |= {"mgm", "mgf", "pgm", "pgf"}
_OWN = frozenset({"i", "you", "me", "myself", "yourself", "we", "too"})
_ASIDES = frozenset({"think", "know", "believe", "guess", "mean"})
_REACH = 25
_SELF = frozenset({"patient", "personal", "pt"})


def check_relatives(statement: Statement, speech: Speech) -> Iterator[Fault]:
    words = statement.words
    for mention in statement.mentions:
        term = mention.term
        said = speech.named.get(term, [])[:MAX_PLACES]
        if term.kind is not Kind.CONDITION or not said:
            continue
        told = [(index, one) for index, one in said if not speech.asks(index)]
        if not told or not all(_of_relative(speech, index, one) for index, one in told):
            continue
        if any(_confirmed(speech, index, one) for index, one in said if speech.asks(index)):
            continue
        own = polarity(words, mention.start, mention.end) is Polarity.AFFIRMED
        if own and _of_patient(statement, mention) and not speech.said_loosely(term):
            index = told[0][0]
            # A daughter who brings her mother also says "my mother has".
            sure = role_of(speech.sentences[index].speaker) is Role.PATIENT
            sure &= bool(statement.claim.heading) or not _SELF.isdisjoint(words[: mention.start])
            yield Fault(
                Support.CONTRADICTED if sure else Support.QUESTIONABLE,
                Severity.MAJOR if sure else Severity.MODERATE,
                f"{term.name} was said of a relative",
                misattributed=True,
                sentence=index,
            )


def _confirmed(speech: Speech, index: int, mention: Mention) -> bool:
    """Whether a question about the patient's own health got anything but a no."""
    denied = heard(speech, index, mention) is Polarity.DENIED
    return not denied and _OTHERS.isdisjoint(speech.words[index])


def _of_patient(statement: Statement, mention: Mention) -> bool:
    if not _OTHERS.isdisjoint(statement.words[: mention.end + 8]):
        return False
    before = statement.words[: mention.start]
    if not _SELF.isdisjoint(before):
        return True
    if heading := normalise(statement.claim.heading or ""):
        return _OTHERS.isdisjoint(heading) and "died" not in before
    return before[:2] in (["he", "has"], ["she", "has"])


def _of_relative(speech: Speech, index: int, mention: Mention) -> bool:
    if role_of(speech.sentences[index].speaker) is Role.OTHER:
        return False
    words = speech.words[index]
    if "too" in words[mention.end : mention.end + 3]:
        return False
    for place in reversed(range(max(mention.start - _REACH, 0), mention.start)):
        if words[place] in _RELATIVES:
            return True
        if words[place] in _OWN and words[place + 1] not in _ASIDES:
            return False
    asked = speech.words[index - 1] if index and speech.asks(index - 1) else []
    if "family" in asked and _OWN.isdisjoint(words):
        return True
    return not _RELATIVES.isdisjoint(words[mention.end : mention.end + 5]) and (
        "in" in words[mention.end : mention.end + 3]
    )
