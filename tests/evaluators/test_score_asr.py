import pytest

from evaluators.score_asr import score_asr
from visits.errors import InputError

SAID = {"a": "take aspirin daily please", "b": "my knee hurts", "c": "it is asthma"}


@pytest.fixture
def score(tmp_path):
    reference = tmp_path / "visits.csv"
    reference.write_text("id,transcript\n" + "".join(f"{k},{v}\n" for k, v in SAID.items()))

    def run(systems):
        for name, texts in systems.items():
            (tmp_path / name).mkdir(parents=True)
            for id, text in texts.items():
                (tmp_path / name / f"{id}.txt").write_text(text)
        return score_asr(reference, [tmp_path / name for name in systems]).document()

    return run


def test_the_top_is_the_first_folder_and_systems_are_ranked(score):
    document = score({"poor": SAID | {"a": "take a spring daily please"}, "good": SAID})
    good, poor = document["systems"]
    assert (good["name"], good["ranks"]["wer"], poor["ranks"]["wer"]) == ("good", 1, 2)
    assert document["metrics"] == poor["metrics"]
    assert poor["behind_best"]["wer"]["difference"] == poor["metrics"]["wer"] == 20
    assert (poor["missed_drugs"], good["missed_terms"]) == ({"aspirin": 1}, {})


@pytest.mark.parametrize("skipped", [{}, {"c": ""}])
def test_skipping_a_hard_visit_wins_nothing(score, skipped):
    easy = {"a": SAID["a"], "b": "my knee"}
    tries, skips = score({"tries": easy | {"c": "no"}, "skips": easy | skipped})["systems"]
    assert tries["metrics"]["wer"] == skips["metrics"]["wer"] == pytest.approx(100 / 7)
    assert tries["ranks"] == skips["ranks"]
    assert "asthma" not in tries["missed_terms"]


def test_a_system_that_heard_nothing_comes_last_and_spoils_no_other(score):
    good, mute = score({"mute": dict.fromkeys(SAID, ""), "good": SAID})["systems"]
    assert (good["metrics"]["wer"], mute["metrics"]["wer"]) == (0, None)


def test_folders_of_one_name_are_told_apart(score):
    systems = score({"x/out": SAID, "y/out": SAID})["systems"]
    assert [system["name"][-5:] for system in systems] == ["x/out", "y/out"]


@pytest.mark.parametrize(
    ("systems", "cause"),
    [
        ({"x": {"z": "hello"}}, "no file is named for a visit"),
        ({"x": {"a": "hello"}, "y": {"b": "hello"}}, "no visit in common"),
    ],
)
def test_folders_that_leave_nothing_to_score_are_wrong_input(score, systems, cause):
    with pytest.raises(InputError, match=cause):
        score(systems)


def test_four_recognisers_come_in_their_published_order(public_data):
    folders = sorted(path for path in (public_data / "primock57-asr").iterdir() if path.is_dir())
    whisper, mms, parakeet, vibevoice = (
        system.document()["metrics"]
        for system in score_asr(public_data / "primock57", folders).systems
    )
    wer = [system["wer"] for system in (vibevoice, parakeet, whisper, mms)]
    assert wer == pytest.approx([8.34, 9.35, 11.93, 38.70], abs=1)
    assert wer == sorted(wer)
    terms = [system["medical_term_miss"] for system in (vibevoice, whisper, parakeet, mms)]
    assert terms == sorted(terms)


def test_only_a_system_that_names_no_role_at_all_is_excused_from_wrong_speaker(tmp_path):
    said = "Doctor: Any pain?\nPatient: My knee."
    plain = "Any pain? My knee."
    for name, texts in {"said": (said, said), "some": (said, plain), "no": (plain, plain)}.items():
        (tmp_path / name).mkdir()
        for id, text in zip("ab", texts, strict=True):
            (tmp_path / name / f"{id}.txt").write_text(text)
    scored = score_asr(tmp_path / "said", [tmp_path / "some", tmp_path / "no"])
    assert [one.document()["metrics"]["wrong_speaker"] for one in scored.systems] == [50, None]
