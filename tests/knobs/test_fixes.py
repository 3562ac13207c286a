import pytest

from evaluators.rubric.scorecard import Criterion
from knobs.fixes import load_fixes
from visits.errors import InputError


def test_every_criterion_has_a_fix():
    assert {fix.criterion for fix in load_fixes().values()} == set(Criterion)


def test_a_users_fixes_come_first_and_replace_those_of_the_same_name(tmp_path):
    (own := tmp_path / "own.yaml").write_text("Coding:\n  mine: Add codes.\n  no-padding: Less.\n")
    fixes = load_fixes(own)
    assert list(fixes)[:2] == ["mine", "no-padding"] and len(fixes) == len(load_fixes()) + 1
    assert (fixes["no-padding"].criterion, fixes["no-padding"].text) == ("coding", "Less.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("codng:\n  a: Text.", "line 1.*did you mean 'coding'"),
        ("coding: [Text.]", "line 1.*give each fix a name"),
        ("coding:\n  a: ' '", "line 2.*characters of text"),
        ("coding:\n  a: Text.\nstructure:\n  a: Text.", "line 4.*is taken"),
    ],
)
def test_a_faulty_library_is_refused_with_its_line(tmp_path, text, cause):
    (own := tmp_path / "own.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_fixes(own)
