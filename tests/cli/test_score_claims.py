import pytest

from evaluators.claims import nli
from evaluators.claims.exact import ExactChecks
from tests.driving import Project, cli
from tests.scripted_judge import MISATTRIBUTED, scripted_judge
from tests.scripted_server import ScriptedServer
from visits.errors import RunError


@pytest.fixture
def score(tmp_path):
    (tmp_path / "talks").mkdir()
    (tmp_path / "talks" / "a.txt").write_text("Patient: I have a cough.")
    (tmp_path / "notes.csv").write_text("id,note\na,Cough. Takes warfarin.\n")
    return lambda *words: cli("score", "notes", "talks", "notes.csv", *words, cwd=tmp_path)


@pytest.fixture
def with_nli(monkeypatch):
    class Named(ExactChecks):
        name = "an NLI model"

    monkeypatch.setattr(nli, "is_at_hand", lambda: True)
    monkeypatch.setattr(nli, "NliVerifier", lambda lexicon, model: Named(lexicon))


def test_transcripts_alone_are_enough_for_claims(score):
    ran = score()
    assert "major_unsupported 1.00" in " ".join(ran.out.split())
    assert "Claims were checked by: exact checks" in ran.out
    assert "a folder's files are read as transcripts" in ran.err


def test_rouge_on_a_folder_says_that_it_holds_no_reference_notes(score):
    ran = score("--metric", "rouge_l")
    assert ran.code == 2 and "a folder's files are read as transcripts" in ran.err


@pytest.mark.parametrize(
    ("words", "verifier"),
    [
        ([], "exact checks"),
        (["--metric", "evidence"], "an NLI model"),
        (["--metric", "evidence", "--verifier", "Exact"], "exact checks"),
        (["--verifier", "nli"], "an NLI model"),
        (["--metric", "copied"], None),
    ],
)
def test_nli_is_used_only_for_a_claim_metric_that_is_named(score, with_nli, words, verifier):
    assert score(*words, "--json").json()["verifier"] == verifier


def test_nli_weights_that_cannot_be_had_fail_only_where_they_were_chosen(
    score, with_nli, monkeypatch
):
    def offline(*arguments):
        raise RunError("no network")

    monkeypatch.setattr(nli, "NliVerifier", offline)
    ran = score("--metric", "evidence", "--json")
    assert ran.json()["verifier"] == "exact checks" and "no network" in ran.err
    assert score("--verifier", "nli").code == 1


def test_judges_come_from_options_or_a_queue_and_only_when_needed(score, tmp_path):
    with ScriptedServer(scripted_judge(lambda claim: MISATTRIBUTED)) as server:
        options = "--judge", "hosted_vllm/scripted", "--api-base", server.url
        assert score(*options, "--metric", "copied").code == 0 and not server.headers
        models = {name: {"model": name, "api_base": server.url} for name in ("s", "scripted")}
        Project(tmp_path).edit(models=models, judges="scripted", knobs={"prompt": ["thin"]})
        for words in options, ("--queue", "queue.yaml"):
            document = score(*words, "--json").json()
            assert document["verifier"].startswith("judge ")
            assert document["metrics"]["misattributions"] == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--metric", "composite"], "composite needs a judge"),
        (["--verifier", "judges"], "needs a judge"),
        (["--verifier", "exakt"], "did you mean 'exact'"),
        (["--judge", "hosted_vllm/x"], "--api-base is required"),
        (["--api-key-env", "KEY"], "go with --judge"),
    ],
)
def test_a_wrong_choice_of_verifier_is_wrong_input(score, words, cause):
    ran = score(*words)
    assert ran.code == 2 and cause in ran.err


def test_a_model_that_was_not_asked_for_is_announced(score, with_nli):
    assert "--verifier exact" in score("--metric", "hallucination_risk").err
    assert not score("--metric", "hallucination_risk", "--verifier", "exact").err
