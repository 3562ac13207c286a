import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from evaluators import lexicon as module
from evaluators.lexicon import Term, load_lexicon
from evaluators.normalise import tokens
from evaluators.term_list import Kind
from visits.errors import InputError, RunError


def names(text, lexicon=None):
    return [mention.term.name for mention in (lexicon or load_lexicon()).find(tokens(text))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tylenol, paracetamol, Calpol", ["acetaminophen"] * 3),
        ("Lipitor and metoprolol succinate", ["atorvastatin", "metoprolol"]),
        ("co-codamol", ["acetaminophen", "codeine"]),
        ("omeprazole, esomeprazole", ["omeprazole", "esomeprazole"]),
        ("HTN, high blood pressure", ["hypertension"] * 2),
        ("headaches and coughing", ["headache", "cough"]),
        ("diverticulitis, sickle cell disease", ["diverticulitis", "sickle cell disease"]),
        ("Camila sits with Kendrick and Yasmin, eating oats in caps", []),
        ("heart. Failure", ["heart"]),
    ],
)
def test_finds_terms_by_their_one_name(text, expected):
    assert names(text) == expected


def test_a_mention_has_its_place_and_kind():
    (mention,) = load_lexicon().find(tokens("she had a heart attack"))
    assert mention == (Term("myocardial infarction", Kind.CONDITION), 3, 5)
    assert "lasix" in load_lexicon().spellings("furosemide")
    assert "lasix" in load_lexicon().vocabulary(Kind.DRUG)


def test_the_users_terms_extend_the_lexicon(tmp_path):
    path = tmp_path / "terms.txt"
    lines = ["# ours", "", "Zorblat Syndrome", "Lasix", "[Drugs]", "Fluxora: furosemide", "qa, qb"]
    path.write_text("\r\n".join(lines), "utf-8-sig")
    lexicon = load_lexicon(path)
    found = names("zorblat syndromes, Lasix, FLUXORA, qb", lexicon)
    assert found == ["zorblat syndrome", "furosemide", "furosemide", "qb"]
    assert lexicon.lookup("lasix") == [Term("furosemide", Kind.DRUG)]
    assert names("Fluxora") == []

    path.write_text("another")
    assert len({lexicon.version, load_lexicon(path).version, load_lexicon().version}) == 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [("[drug]", "did you mean 'drugs'"), (": b", "no term before"), ("word " * 13, "12 words")],
)
def test_a_bad_term_list_is_refused_by_line(tmp_path, line, cause):
    (tmp_path / "terms.txt").write_text(f"fine\n{line}")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        load_lexicon(tmp_path / "terms.txt")


@pytest.fixture
def derivations(tmp_path, monkeypatch):
    """Stands in for the slow derivation, which the tests above run for real."""
    calls = []

    def run(command, **_):
        calls.append(command)
        return subprocess.CompletedProcess(command, 0, b'{"derived": true}')

    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr(subprocess, "run", run)
    return calls


def test_the_tables_are_derived_once_and_again_if_damaged(tmp_path, derivations):
    assert module._tables() == module._tables() == {"derived": True}
    assert len(derivations) == 1
    (cached,) = (tmp_path / "scribe-search").iterdir()
    cached.write_text('{"der')
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: module._tables(), range(4))) == [{"derived": True}] * 4
    assert list(cached.parent.iterdir()) == [cached]
    assert json.loads(cached.read_text()) == {"derived": True}


def test_an_unwritable_cache_is_no_obstacle(tmp_path, derivations):
    (tmp_path / "scribe-search").write_text("a file in the folder's place")
    assert module._tables() == {"derived": True}


def test_a_failed_derivation_says_why(derivations, monkeypatch):
    failed = subprocess.CompletedProcess([], 1, b"", b"Traceback\nMemoryError")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: failed)
    with pytest.raises(RunError, match="MemoryError"):
        module._tables()
