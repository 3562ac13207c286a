import asyncio

import pytest

from engines import encoders
from evaluators.bertscore import MAX_CHARACTERS, BertScore
from evaluators.metric import Sample
from evaluators.schema import ScoringSection
from visits.errors import InputError, Unscored
from visits.types import Slice, Visit

pytestmark = pytest.mark.skipif(not encoders.is_installed(), reason="needs the torch extra")

MODEL = "distilbert/distilbert-base-uncased"
REFERENCE = (
    "ASSESSMENT\nSprained left ankle.\n\nPLAN\nIbuprofen 400 mg with food. Review in 2 weeks."
)


def family(**settings):
    return BertScore(ScoringSection(**{"bertscore_model": MODEL, **settings}))


def score(reference, note, **settings):
    sample = Sample(Visit("visit-1", Slice.TEST, note=reference), note)
    return asyncio.run(family(**settings).score(sample, ["bertscore"]))["bertscore"]


@pytest.mark.parametrize("layer", [None, 2])
def test_it_equals_bert_scores(layer):
    peer = pytest.importorskip("bert_score")
    notes = [
        " She twisted her ankle; naproxen, and back in a fortnight.\n",
        "Fièvre 39 °C 头痛",
        "ok",
    ]
    layers = layer or peer.utils.model2layers["distilbert-base-uncased"]
    theirs = peer.score(notes, [REFERENCE] * 3, model_type=MODEL, num_layers=layers)[2]
    ours = [score(REFERENCE, note, bertscore_layer=layer) for note in notes]
    assert ours == pytest.approx((100 * theirs).tolist(), abs=1e-3)


def test_what_lies_past_the_models_window_counts():
    start = "The knee is sore on stairs and eases with rest. " * 48
    reference = start + REFERENCE
    assert score(reference, reference, bertscore_layer=2) == pytest.approx(100)
    assert score(reference, start + "Warfarin was begun for a clot.", bertscore_layer=2) < 99


def test_a_huge_note_is_unscored():
    assert isinstance(score(REFERENCE, "a" * (MAX_CHARACTERS + 1)), Unscored)


def test_the_layer_is_in_the_fingerprint():
    assert family().fingerprint != family(bertscore_layer=2).fingerprint


def test_a_layer_is_never_guessed():
    with pytest.raises(InputError, match="no layer is known"):
        family(bertscore_model="someone/clinical-encoder")
    with pytest.raises(InputError, match="the model has 6"):
        family(bertscore_layer=7)
