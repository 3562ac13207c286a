import asyncio
import json
import shutil

import pytest

from engines.encoders import Encoder
from evaluators.claims import nli
from evaluators.claims.exact import ExactChecks
from evaluators.claims.nli_wording import hypothesis, premise
from evaluators.claims.types import Support
from evaluators.lexicon import load_lexicon
from visits.errors import InputError, Unscored

needs_extra = pytest.mark.skipif(not nli.is_at_hand(), reason="needs the torch extra")

TRANSCRIPT = """Doctor: What brings you in?
Patient: My left knee hurts. I am able to climb the stairs at home.
Doctor: Any fever?
Patient: No.
Doctor: Take ibuprofen 400 mg with food."""
TRUE = "Her left knee hurts. Denies fever. She is able to climb stairs. Take ibuprofen 400 mg."
FLIPPED = "She cannot climb the stairs at home."


@pytest.fixture(scope="module")
def verifier():
    return nli.NliVerifier(load_lexicon())


def verify(verifier, note, transcript=TRANSCRIPT):
    return asyncio.run(verifier.verify(note, transcript))


def relabelled(tmp_path, monkeypatch, labels):
    folder = shutil.copytree(Encoder(nli.DEFAULT_MODEL)._folder, tmp_path / "model")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    config = json.loads((folder / "config.json").read_text())
    config["id2label"] = dict(enumerate(labels))
    del config["label2id"]
    (folder / "config.json").write_text(json.dumps(config))
    return str(folder)


@needs_extra
def test_true_claims_hold(verifier):
    assert [finding.support.holds for finding in verify(verifier, TRUE)] == [True] * 4


@needs_extra
def test_the_model_finds_a_contradiction_that_the_exact_checks_miss(verifier):
    assert verify(ExactChecks(load_lexicon()), FLIPPED)[0].support.holds
    [finding] = verify(verifier, FLIPPED)
    assert (finding.support, finding.evidence) == (Support.CONTRADICTED, (3,))


@needs_extra
def test_the_model_never_clears_what_the_exact_checks_flag(verifier):
    note, transcript = "Take ibuprofen 800 mg. Start warfarin.", f"{TRANSCRIPT} The note is true."
    findings = verify(verifier, note, transcript)
    assert findings == verify(ExactChecks(load_lexicon()), note, transcript)
    assert not any(finding.support.holds for finding in findings)


@needs_extra
def test_a_claim_too_long_for_the_model_is_unscored(verifier):
    result = verify(verifier, "She cannot climb the stairs" + " ~^" * 320)
    assert result == Unscored("claim 1 or its evidence is too long for the NLI model")


@needs_extra
def test_the_order_of_labels_is_the_models_own(verifier, tmp_path, monkeypatch):
    folder = relabelled(tmp_path, monkeypatch, ["ENTAILMENT", "CONTRADICTION", "NEUTRAL"])
    reversed_ = nli.NliVerifier(load_lexicon(), folder)
    assert reversed_.fingerprint != verifier.fingerprint
    assert verify(reversed_, FLIPPED)[0].support.holds


@needs_extra
def test_a_model_without_nli_labels_is_refused():
    with pytest.raises(InputError, match="id2label"):
        nli.NliVerifier(load_lexicon(), "distilbert/distilbert-base-uncased")


@pytest.mark.parametrize(
    ("claim", "plain"),
    [
        ("Constitutional: Denies any fever.", "There is no fever."),
        ("The patient endorses knee pain.", "There is knee pain."),
        ("She reports that it hurts.", "She reports that it hurts."),
        ("Warfarin: stop for a week.", "Warfarin: stop for a week."),
    ],
)
def test_note_shorthand_is_spelt_out(claim, plain):
    assert hypothesis(claim) == plain


def test_a_question_answered_no_becomes_a_statement():
    assert premise("are you having any chills ? uh , no .", lambda word: set()) == (
        "There is no chills."
    )


def test_a_long_turn_is_narrowed_to_the_claim_and_keeps_its_negation():
    turn = "so anyway " * 100 + "there is n't any rebound " + "and then " * 100
    narrowed = premise(turn, lambda word: {word} & {"rebound"})
    assert "there isn't any rebound" in narrowed
    assert len(narrowed.split()) < 20
