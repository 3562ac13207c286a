from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluators.score_asr import score_asr
from knobs.correcting.by_lexicon import LexiconCorrector
from knobs.correcting.edits import Edit, speech_of
from knobs.correcting.guard import guarded
from knobs.correcting.vocabulary import Vocabulary
from knobs.kinds.correction import offline_corrector
from visits.errors import InputError
from visits.types import Transcript, Turn

correct = offline_corrector("lexicon")


@pytest.mark.parametrize(
    ("heard", "meant"),
    [
        ("I take atorvastatten 20 mg.", "I take atorvastatin 20 mg."),
        ("Omeprasol, not twice a day.", "Omeprazole, not twice a day."),
        ("I take a torva statin daily.", "I take atorvastatin daily."),
        ("We prescribed gaba pentin for it.", "We prescribed gabapentin for it."),
        ("She takes war for in tablets.", "She takes warfarin tablets."),
        ("Take two cocodamole.", "Take two co-codamol."),
        ("No sign of diverticulitus.", "No sign of diverticulitis."),
        ("TAKE SERTRALEEN", "TAKE SERTRALINE"),
    ],
)
def test_a_misheard_name_is_mended(heard, meant):
    assert correct(Transcript(heard)).text == meant


@pytest.mark.parametrize(
    "text",
    [
        "Take the tablets as a prn dose.",
        "Take hydroxyzine, not hydralazine.",
        "I take sulphasalazine for the diarrhoea.",
        "Mrs. Sertralin takes tablets.",
        "It is tender on palpation, perhaps a tendinosis.",
        "The scan shows nohydronephrosis.",
        "Take twoparacetamol.",
        "Use betamethasone, sold as a selastone.",
        "They diagnosed high potention.",
        "I take gaba. Pentin is my street.",
        "",
    ],
)
def test_what_may_be_right_is_left_alone(text):
    assert correct(Transcript(text)).text == text


def test_labels_times_and_layout_stay_as_they_are():
    text = "[00:01] Omeprasol:  omeprasol?\r\n\n[00:04] Omeprasol: Yes [omeprasol],\n\tomeprasol. "
    assert correct(Transcript(text)).text == (
        "[00:01] Omeprasol:  omeprazole?\r\n\n[00:04] Omeprasol: Yes [omeprasol],\n\tomeprazole. "
    )


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([None, "Doctor", "omeprasol"]),
            st.lists(st.sampled_from(["omeprasol", "no", "5 mg", "\n", "é", "."]), max_size=5),
        ),
        max_size=5,
    )
)
def test_timed_turns_are_mended_along_with_the_text(said):
    turns = [Turn(who, " ".join(words), at, at + 1) for at, (who, words) in enumerate(said)]
    mended = [replace(turn, text=turn.text.replace("omeprasol", "omeprazole")) for turn in turns]
    assert correct(Transcript.from_turns(turns)) == Transcript.from_turns(mended)


@pytest.mark.parametrize(
    ("text", "heard", "written"),
    [
        ("take 15 mg", "15", "50"),
        ("take ten olol", "ten olol", "atenolol"),
        ("take 5 mg", "mg", "mcg"),
        ("one point five", "point", "joint"),
        ("as a prn", "as a prn", "aspirin"),
        ("no vocaine", "no vocaine", "novocaine"),
        ("I can't walk", "can't", "can"),
        ("she is afebrile", "afebrile", "febrile"),
        ("take hydralazine", "hydralazine", "hydroxyzine"),
        ("take Celexa", "Celexa", "Celebrex"),
        ("take folic acid", "acid", "acne"),
        ("has dysphagia", "dysphagia", "dysphasia"),
        ("has hypertenshun", "hypertenshun", "hypotension"),
        ("Doctor: hello", "Doctor", "Docusate"),
    ],
)
def test_an_edit_that_could_do_harm_is_discarded_and_counted(text, heard, written):
    transcript, start = Transcript(text), text.index(heard)
    edit = Edit(start, start + len(heard), written)
    assert guarded(transcript, speech_of(transcript), [edit], Vocabulary()) == (transcript, [], 1)


def test_the_users_names_are_written_as_typed_and_are_never_overwritten():
    heard = Transcript("Take zorvaleks and omeprasol.")
    own = LexiconCorrector(Vocabulary("ZorvaLex\nomeprasol"))
    assert own.correct(heard).transcript.text == "Take ZorvaLex and omeprasol."
    assert correct(heard).text == "Take zorvaleks and omeprazole."


def test_only_none_and_lexicon_run_without_a_queue():
    assert offline_corrector("None")(Transcript("omeprasol")).text == "omeprasol"
    with pytest.raises(InputError, match="'model' is not a correction that runs without a queue"):
        offline_corrector("model")


def test_a_third_fewer_drug_names_are_missed_on_primock57(public_data):
    names = "parakeet-parakeet-tdt-0.6b-v3", "groq-whisper-large-v3"
    folders = [public_data / "primock57-asr" / name for name in names]
    raw, mended = (
        score_asr(public_data / "primock57", folders, how).systems for how in (None, correct)
    )
    before, after = (sum(sum(s.missed(drugs=True).values()) for s in one) for one in (raw, mended))
    assert after <= before * 2 / 3
    for was, now in zip(raw, mended, strict=True):
        assert now.standings["wer"].rate.value <= was.standings["wer"].rate.value
