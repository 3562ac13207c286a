import pytest

from evaluators import score_notes as module
from evaluators.score_notes import score_notes

ROUGES = ["rouge_1", "rouge_2", "rouge_l", "rouge_lsum"]


@pytest.mark.parametrize(
    ("file", "published"),
    [
        ("test1GPT-4_.csv", [51.76, 22.58, 30.29, 45.97]),
        ("test1ChatGPT_.csv", [47.44, 19.01, 27.11, 42.47]),
    ],
)
def test_gives_the_published_aci_bench_figures(public_data, file, published):
    scored = score_notes(
        public_data / "aci-bench/data/challenge_data/clinicalnlp_taskB_test1.csv",
        public_data / "aci-bench/baselines/predictions" / file,
        ROUGES,
    )
    assert [scored.mean(name) for name in ROUGES] == pytest.approx(published, abs=0.005)


def test_a_pool_starts_only_for_much_work_and_changes_no_score(tmp_path, monkeypatch):
    reference, notes = tmp_path / "reference.csv", tmp_path / "notes.csv"
    reference.write_text("id,note\n" + "".join(f"v{n},cough for {n} days\n" for n in range(250)))
    notes.write_text("id,note\n" + "".join(f"v{n},cough{' x' * n}\n" for n in range(250)))
    pools, pool = [], module.ProcessPoolExecutor
    monkeypatch.setattr(module, "cores", lambda: 2)
    monkeypatch.setattr(module, "ProcessPoolExecutor", lambda *a: pools.append(a) or pool(*a))

    alone = score_notes(reference, notes)
    assert not pools
    monkeypatch.setattr(module, "CHARACTERS_PER_WORKER", 100)
    assert score_notes(reference, notes) == alone
    assert len(pools) == 1
