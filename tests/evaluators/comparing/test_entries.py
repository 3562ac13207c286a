import asyncio

import pytest

from evaluators.claims.sentences import number_sentences, numbered
from evaluators.comparing.entries import admitted
from visits.errors import Unscored
from visits.sources import read_visits

VISITS = read_visits("bundled")[:6]


def spoken(text):
    return [sentence.text for sentence in number_sentences(text)]


@pytest.mark.parametrize(
    "copy",
    [
        str,
        str.upper,
        lambda text: " ".join(spoken(text)),
        lambda text: "\n".join(f"- {one} [{n}]" for n, one in enumerate(spoken(text), 1)),
        lambda text: numbered(number_sentences(text)),
        lambda text: text[: len(text) // 3],
        lambda text: text + "\nThe patient was seen today." * 500,
    ],
)
def test_a_copy_is_no_note_however_it_is_dressed(copy):
    for text in (visit.transcript.text for visit in VISITS):
        refused = Unscored("the note is a copy of the transcript")
        assert asyncio.run(admitted(copy(text), text)) == refused


def test_real_notes_are_admitted_and_bare_headings_are_not():
    for visit in VISITS:
        assert asyncio.run(admitted(visit.note, visit.transcript.text)) == visit.note
    for note in "", " \n", "## Plan\n- \n":
        assert asyncio.run(admitted(note, "Doctor: Hello.")) == Unscored("the note is empty")
