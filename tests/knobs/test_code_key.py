from pathlib import Path
from types import ModuleType

import pytest

from knobs.code_key import code_key
from knobs.correcting.vocabulary import fingerprint
from visits import speakers, turns


def key_of(file):
    module = ModuleType("rules")
    module.__file__ = str(file)
    return code_key(module)


@pytest.mark.parametrize(("name", "counts"), [("a.py", True), ("a.toml", True), ("a.py~", False)])
def test_a_package_is_keyed_by_its_modules_and_tables(tmp_path, name, counts):
    (package := tmp_path / "__init__.py").touch()
    (tmp_path / name).write_text("a = 1")
    before = key_of(package)
    (tmp_path / name).write_text("a = 2")
    assert (key_of(package) != before) is counts


@pytest.mark.parametrize("module", [speakers, turns])
def test_corrections_are_set_aside_when_labels_are_read_differently(tmp_path, monkeypatch, module):
    before = fingerprint()
    (edited := tmp_path / "edited.py").write_text(Path(module.__file__).read_text() + "a = 1\n")
    monkeypatch.setattr(module, "__file__", str(edited))
    monkeypatch.setattr("knobs.correcting.vocabulary.code_key", code_key.__wrapped__)
    assert fingerprint.__wrapped__() != before
