"""Prompt templates. What is filled in stays text: it is never read as a template itself."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from visits.keys import content_key


class Templates:
    """The `.j2` files of one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._environment = Environment(
            loader=FileSystemLoader(folder),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )

    def render(self, name: str, /, **values: object) -> str:
        return self._environment.get_template(f"{name}.j2").render(values).strip()

    def fingerprint(self, *names: str) -> str:
        return content_key([(self._folder / f"{name}.j2").read_text("utf-8") for name in names])
