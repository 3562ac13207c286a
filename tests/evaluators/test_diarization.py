import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from evaluators.metric import Sample
from evaluators.scorer import Scorer
from evaluators.speaker_time import COLLAR, diarization_error
from visits.errors import Unscored
from visits.types import Slice, Transcript, Turn, Visit


def timed(*spans):
    return Transcript.from_turns(Turn(speaker, "yes", start, end) for speaker, start, end in spans)


def der(said, heard):
    sample = Sample(Visit("v", Slice.TEST, said), None, heard)
    return asyncio.run(Scorer(["der"]).score(sample))["der"]


def annotation(transcript):
    turns = Annotation()
    for track, turn in enumerate(transcript.timed):
        turns[Segment(turn.start, turn.end), track] = turn.speaker
    return turns


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.randoms(use_true_random=True))
def test_der_equals_pyannotes(random):
    def draw():
        """Speakers overlap each other and themselves."""
        speakers = "ABCDE"[: random.randint(1, 5)]
        starts = [random.uniform(0, 60) for _ in range(random.randint(1, 12))]
        return timed(*((random.choice(speakers), at, at + random.uniform(0.6, 9)) for at in starts))

    said, heard = draw(), draw()
    peer = DiarizationErrorRate(collar=2 * COLLAR)
    expected = peer(annotation(said), annotation(heard), uem=Timeline([Segment(0, 70)]))
    assert diarization_error(said, heard).percent == pytest.approx(100 * expected, abs=1e-3)


SAID = timed(("Doctor", 0, 10.5), ("Patient", 10.5, 21))


def test_the_collar_is_a_quarter_second_on_each_side():
    assert der(SAID, timed(("B", 0, 10.75), ("A", 10.75, 21))) == 0
    assert der(SAID, timed(("B", 0, 11.75), ("A", 11.75, 21))) == 5


def test_speaker_turns_come_before_the_words_times():
    one_voice = timed((None, 0, 21))
    assert der(SAID, one_voice) == 50
    assert der(SAID, Transcript("yes", one_voice.timed, speakers=SAID.timed)) == 0
    assert der(Transcript("yes", speakers=SAID.timed), one_voice) == 50


def test_a_system_without_times_fails_but_a_reference_without_them_is_undefined():
    assert der(SAID, Transcript("yes")) == Unscored("the transcript has no timed turns")
    for said in Transcript("yes"), timed((None, 0, 9)), timed(("A", 0, 0.4)):
        assert der(said, SAID).undefined
    assert der(SAID, None).undefined
    assert der(SAID, SAID) == 0
