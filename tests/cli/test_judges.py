import json
from contextlib import closing

import pytest

from searcher.store.database import Database
from searcher.store.reports import Report, latest_report
from searcher.views.searches import Log
from tests.driving import Project
from tests.scripted_judge import MAJOR, MINOR, asked, is_for_judge
from tests.scripted_referee import by_merit, scripted_referee, with_judges
from tests.scripted_server import ScriptedServer

CAVEAT = "Recall on injected errors tells nothing about natural ones."
LABELS = """transcript,note,hallucinated
I have a dry cough.,Dry cough. Start warfarin.,yes
I have a dry cough.,No dry cough.,yes
I have a dry cough.,Dry cough.,no
My knee hurts.,Knee hurts.,no
"""


def counts(share):
    return share["count"], share["unscored"], share["of"]


@pytest.fixture
def judged(tmp_path):
    """`keen` flags all but the clean claims. `biased` flags the cough, and likes the first note."""
    clean = "Dry cough.", "Takes aspirin.", "Knee hurts."
    judges = {
        "keen": scripted_referee(verdict=lambda claim: None if claim["text"] in clean else MAJOR),
        "biased": scripted_referee(
            lambda note, place: by_merit("warfarin" * (place == "b"), place),
            lambda claim: MINOR if claim["text"] == clean[0] else None,
        ),
        "broken": lambda request: "All is well.",
    }
    with ScriptedServer(lambda request: judges[request["model"]](request)) as server:
        (tmp_path / "labels.csv").write_text(LABELS)
        yield with_judges(Project(tmp_path, 3, 1, 1), server, "keen", "biased"), server


def test_recall_is_by_kind_and_verifier_beside_the_false_flags(judged):
    project, server = judged
    injected = project.json("judges")["injected"]
    found = injected["verifiers"]
    assert {name: counts(v["injected_recall"]["drug_unspoken"]) for name, v in found.items()} == {
        "judge keen": (3, 0, 3),
        "judge biased": (0, 0, 3),  # It flags another claim, and the exact checks lend it nothing.
        "panel": (3, 0, 3),
        "exact checks": (3, 0, 3),
    }
    assert [one["false_flags"]["count"] for one in found.values()] == [3, 0, 3, 0]
    assert found["panel"]["injected_recall"]["dose_changed"]["percent"] is None
    assert injected["caveat"] == found["panel"]["caveat"] == CAVEAT
    assert CAVEAT in project.cli("judges").out
    seen = [asked(request) for request in server.requests if is_for_judge(request)]
    assert all("Hello, v" in one.transcript and not one.instructions for one in seen)
    assert project.json("judges", "--limit", 1)["injected"]["notes"] == 1


def test_agreement_is_on_notes_as_written(judged):
    project, _ = judged
    (project.folder / "notes.csv").write_text("id,note\nv0,Dry cough. Start warfarin.\n")
    agreement = project.json("judges", "--notes", "notes.csv")["agreement"]
    (pair,) = agreement["pairs"]
    # Of 8 claims, one flags 1 and the other 4 others: (3/8 - 1/2) / (1 - 1/2).
    assert pair["claims"] == agreement["claims"] == 8
    assert pair["kappa"] == {"unsupported": -0.25, "major": 0, "misattribution": None}
    assert agreement["alpha"]["unsupported"] == pytest.approx(1 - 15 * 5 / (5 * 11))


def test_a_judge_that_likes_the_first_note_is_found_out(judged):
    found = judged[0].json("judges")["position_bias"]
    biased, keen = found["judge biased"], found["judge keen"]
    assert (counts(biased["result_changed"]), biased["first_won"]) == ((3, 0, 3), 6)
    assert biased["lead_of_first"]["value"] == 1.5
    assert (keen["result_changed"]["count"], keen["lead_of_first"]["value"]) == (0, 0)


def test_natural_errors_stand_apart_and_the_stored_report_holds_no_text(judged):
    project, _ = judged
    without, report = project.json("judges"), project.json("judges", "--labelled", "labels.csv")
    assert (without["natural"], without["injected"]) == (None, report["injected"])
    keen, biased = (report["natural"]["verifiers"][f"judge {j}"] for j in ("keen", "biased"))
    assert (counts(keen["natural_recall"]), keen["auroc"]) == ((2, 0, 2), 1)
    assert (counts(biased["false_flags"]), biased["auroc"]) == ((1, 0, 2), 0.5)
    with closing(Database(Log(project.queue).address.database)) as store, store.reading() as rows:
        assert latest_report(rows, "search", Report.JUDGES) == report
    assert not any(word in json.dumps(report).lower() for word in ("cough", "aspirin", "warfarin"))


def test_an_unreadable_judge_gets_no_figure(judged):
    project, server = judged
    words = "judges", "--limit", 1, "--labelled", "labels.csv"
    report = with_judges(project, server, "keen", "broken").json(*words)
    broken = report["injected"]["verifiers"]["judge broken"]
    assert (counts(broken["false_flags"]), broken["false_flags"]["percent"]) == ((0, 2, 2), None)
    assert report["agreement"]["alpha"]["unsupported"] is None
    assert report["natural"]["verifiers"]["panel"]["auroc"] is None
    assert "judge broken scored 0 of" in project.cli(*words).out


def test_with_no_judges_or_queue_the_exact_checks_are_calibrated(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "labels.csv").write_text(LABELS)
    natural = project.json("judges", "--labelled", "labels.csv")["natural"]["verifiers"]
    assert (list(natural), natural["exact checks"]["auroc"]) == (["exact checks"], 1)
    ran = project.with_harness("return 1", knobs={"k": ["a", "b"]}).cli("judges")
    assert "only the exact checks" in ran.out
    assert CAVEAT in ran.out
