"""The commands, each imported and built only when it is asked for."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

NAMES = (
    "init",
    "check",
    "run",
    "stop",
    "audit",
    "ceiling",
    "status",
    "trials",
    "show",
    "serve",
    "report",
    "export",
    "apply",
    "compare",
    "judges",
    "panel",
    "gate",
    "fetch",
    "score",
)
"""In the order of `--help`. `cli/NAME.py` has a function NAME or, for subcommands, an `app`."""

CONTEXT = {"default_map": {"help": False}}
"""An absent `--help` would be None, and Typer would import Pydantic to convert that."""


class Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _ByName()  # type: ignore[assignment]


class _ByName(Mapping[str, Any]):
    def __len__(self) -> int:
        return len(NAMES)

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __getitem__(self, name: str) -> Any:
        if name not in NAMES:
            raise KeyError(name)
        module, parent = import_module(f"cli.{name}"), typer.Typer(rich_markup_mode=None)
        if hasattr(module, "app"):
            parent.add_typer(module.app, name=name)
        else:
            parent.command(context_settings=CONTEXT)(getattr(module, name))
        command = get_group(parent).commands[name]
        for parameter in command.params:
            _spare_pydantic(parameter)
        return command


def _spare_pydantic(parameter: Any) -> None:
    """Typer imports it for any value but a flag's, a default too, at a quarter of `status`."""
    convert = parameter.process_value

    def process_value(context: object, value: Any) -> Any:
        if value is parameter.default:
            return value
        return Path(value) if parameter.name == "queue" else convert(context, value)

    if not (parameter.required or parameter.callback):
        parameter.process_value = process_value
