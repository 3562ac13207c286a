import json
import shlex
import sys

import pytest

from engines import extras
from visits.errors import InputError


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    record = tmp_path / "site" / "scribe_search-0.1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: scribe-search\nVersion: 0.1.0\n")
    monkeypatch.syspath_prepend(record.parent)

    def arguments(origin):
        if origin:
            (record / "direct_url.json").write_text(json.dumps(origin))
        words = shlex.split(extras.install_command("ray"), comments=True)
        assert sys.executable in words
        return words[max(words.index("install"), words.index(sys.executable)) + 1 :]

    return arguments


def test_an_installed_module_is_returned():
    assert extras.require("json", "ray") is json


def test_a_missing_module_gives_the_install_command():
    assert not extras.has("absent_library.part")
    with pytest.raises(InputError, match="absent_library is not installed") as raised:
        extras.require("absent_library", "ray")
    assert str(raised.value).endswith(extras.install_command("ray"))


def test_a_broken_library_is_found_without_importing_and_is_not_called_missing(
    tmp_path, monkeypatch
):
    (tmp_path / "broken_library.py").write_text("raise OSError('no libgomp')")
    monkeypatch.syspath_prepend(tmp_path)
    assert extras.has("broken_library.part")
    with pytest.raises(InputError, match=r"cannot be imported \(no libgomp\)"):
        extras.require("broken_library", "ray")


def test_an_editable_clone_stays_editable_and_pinned(installed_from, tmp_path):
    clone = tmp_path / "my clone"
    clone.mkdir()
    (clone / "constraints.txt").touch()
    found = installed_from({"url": clone.as_uri(), "dir_info": {"editable": True}})
    assert found == ["--constraint", f"{clone}/constraints.txt", "--editable", f"{clone}[ray]"]


def test_a_wheel_is_named_while_it_exists(installed_from, tmp_path):
    wheel = tmp_path / "scribe_search-0.1.0-py3-none-any.whl"
    origin = {"url": wheel.as_uri(), "archive_info": {}}
    assert installed_from(origin) == [".[ray]"]
    wheel.touch()
    assert installed_from(origin) == [f"{wheel}[ray]"]


def test_a_git_install_keeps_its_commit(installed_from):
    origin = {"url": "https://example.org/s.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    assert installed_from(origin) == ["scribe-search[ray] @ git+https://example.org/s.git@abc"]


def test_an_unknown_source_never_sends_the_user_to_pypi(installed_from):
    assert installed_from(None) == [".[ray]"]


def test_an_environment_without_pip_gets_uv(monkeypatch):
    monkeypatch.setitem(sys.modules, "pip", None)
    assert extras.install_command("ray").startswith("uv pip install --python ")
