from importlib import import_module

import pytest
import typer
from typer.main import get_command

from cli.commands import NAMES
from cli.main import app
from tests.driving import cli


@pytest.mark.parametrize("name", [name for name in NAMES if name != "score"])
def test_options_have_the_values_that_typer_alone_would_give(name):
    alone = typer.Typer(add_completion=False)
    alone.command()(getattr(import_module(f"cli.{name}"), name))
    plain, ours = get_command(alone), get_command(app).commands[name]
    needed = ["1" for parameter in plain.params if parameter.required]
    queue = ["--queue", "a b/q.yaml"] * any(parameter.name == "queue" for parameter in plain.params)
    for words in needed, needed + queue:
        found, wanted = (one.make_context(name, list(words)).params for one in (ours, plain))
        assert repr(found) == repr(wanted)


def test_a_wrong_value_and_a_mistyped_command_are_still_refused():
    wrong, mistyped = cli("serve", "--port", "-1"), cli("statsu")
    assert (wrong.code, mistyped.code) == (2, 2)
    assert "--port" in wrong.err and "'status'" in mistyped.err
