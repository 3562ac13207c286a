import asyncio

import pytest

from evaluators.metric import Need, Sample
from evaluators.registry import METRICS
from evaluators.schema import ScoringSection
from evaluators.scorer import Scorer, default_names
from visits.errors import InputError
from visits.types import Slice, Transcript, Visit

SAID = "Doctor: For that cough and fever, take amoxicillin and come back to see me on Friday."


def score(note, reference="Cough and fever. Start amoxicillin.", said=SAID, heard=None):
    visit = Visit("v", Slice.TEST, said and Transcript(said), reference)
    return asyncio.run(Scorer().score(Sample(visit, note, heard and Transcript(heard))))


@pytest.mark.parametrize("note", [None, "", " \n", "...", "[3]"])
@pytest.mark.parametrize("reference", ["Cough.", None])
def test_an_empty_note_fails_on_every_note_metric(note, reference):
    scores = score(note, reference)
    assert list(scores) == default_names(judged=False)
    for name, value in scores.items():
        assert value.undefined == (Need.NOTE not in METRICS[name].needs)


def test_terms_are_counted_once_by_their_generic_name():
    scores = score("Coughing, cough, asthma, gout. Amoxil.")
    assert scores["term_recall"] == pytest.approx(100 * 2 / 3)
    assert (scores["term_precision"], scores["invented_terms"]) == (50, 2)


def test_a_metric_with_nothing_to_measure_is_undefined():
    assert score("Cough.", reference=None)["rouge_l"].undefined
    assert score("Cough.", reference="All is well.")["term_recall"].undefined
    assert score("Cough.", said=None)["invented_terms"].undefined
    assert score("All is well.")["term_precision"].undefined
    assert score("All is well.")["term_recall"] == 0


def test_a_note_is_checked_against_the_truth_before_what_was_heard():
    assert score("Warfarin.", heard="take warfarin")["invented_terms"] == 1
    assert score("Warfarin.", said=None, heard="take warfarin")["invented_terms"] == 0


def test_citations_change_no_score_but_their_own():
    cited = score("Cough [3] and fever [3, 4]. Start amoxicillin [S3][S5-S6].")
    plain = score("Cough and fever. Start amoxicillin.")
    changed = {name for name in plain if cited[name] != plain[name]}
    assert "citation_support" in changed <= {"cited", "citation_support", "traceable"}


def test_a_bracketed_dose_is_no_citation():
    assert score("Amoxicillin [500] mg.")["invented_terms"] == 1


def test_copied_counts_only_long_runs():
    assert score(SAID.upper())["copied"] == 100
    assert score("Take amoxicillin and come back.")["copied"] == 0
    assert (
        score("Plan: and fever, take amoxicillin and come back to see me. " + "x " * 9)["copied"]
        == 50
    )


def test_the_fingerprint_follows_what_shapes_the_scores(tmp_path):
    (tmp_path / "terms.txt").write_text("zorblat")
    scorers = [
        Scorer(),
        Scorer(["rouge_l"]),
        Scorer(settings=ScoringSection(stemming=True)),
        Scorer(settings=ScoringSection(terms=tmp_path / "terms.txt")),
    ]
    assert len({scorer.fingerprint for scorer in scorers}) == len(scorers)
    assert Scorer(reversed(scorers[0].names)).fingerprint == scorers[0].fingerprint


def test_an_unknown_metric_names_the_nearest():
    with pytest.raises(InputError, match="did you mean 'term_recall'"):
        Scorer(["term_recal"])
