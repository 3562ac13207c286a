"""Load an exported config and write notes with it. No database is needed."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from engines.calls import MemoryCache
from knobs.blueprint import Blueprint, Started
from knobs.export_format import SCHEMA
from knobs.locating import located_in, under
from knobs.output import Output
from knobs.schema import PipelineSection
from knobs.yaml_file import read_yaml
from visits.errors import InputError, Unscored
from visits.schema import QueuePath, wrong
from visits.types import Slice, Transcript, Visit


class _Pipeline(PipelineSection):
    folder: QueuePath | None = None
    """Where the harness is started."""


class _Document(BaseModel):
    config: dict[str, str]
    pipeline: _Pipeline
    fingerprints: dict[str, str] = {}


def changed_since(fingerprints: Mapping[str, str], started: Started) -> list[str]:
    """The models, and the pipeline, that are no longer as an export recorded them."""
    found = started.weights | {"pipeline": started.pipeline.fingerprint}
    return [name for name, now in found.items() if fingerprints.get(name, now) != now]


class Export:
    """An export, as `scribe-search export` wrote it in YAML or JSON."""

    def __init__(self, path: Path | str, notify: Callable[[str], Any] = lambda _: None) -> None:
        self._file, self._notify = read_yaml(Path(path)), notify
        if self._file.data.get("schema") != SCHEMA:
            raise InputError(
                f"not an export that this release reads: `schema` is not {SCHEMA}", path
            )
        with located_in(self._file):
            context = {"folder": Path(path).parent}
            self._document = _Document.model_validate(self._file.data, context=context)
        self.config, self.fingerprints = self._document.config, self._document.fingerprints

    def write_note(self, transcript: str) -> str | Unscored:
        """The note for one transcript."""
        (note,) = self.write_notes([Visit("visit", Slice.VALIDATION, Transcript(transcript))])
        return note

    def write_notes(
        self, visits: Sequence[Visit], done: Callable[[Visit, str | Unscored], Any] | None = None
    ) -> list[str | Unscored]:
        """A note for each visit, in order; `done` hears of each as soon as its turn comes."""
        return asyncio.run(self._write(visits, done))

    def blueprint(self, visits: Sequence[Visit]) -> Blueprint:
        """Its baseline is the exported config."""
        section = self._document.pipeline
        folder = section.folder or self._file.path.parent
        with located_in(self._file):
            with under("pipeline"):
                if not folder.is_dir():
                    raise wrong("no such folder; name the one that holds the harness", "folder")
                blueprint = Blueprint(section, section.context(folder, visits, self._notify))
            values = blueprint.space.values(blueprint.space.baseline)
            for knob, name in self.config.items():
                if knob not in values or values[knob].name != name:
                    cause = "`pipeline.knobs`, which is what runs, does not have this value"
                    raise wrong(f"{cause}; export another config with --trial", "config", knob)
        return blueprint

    async def _write(
        self, visits: Sequence[Visit], done: Callable[[Visit, str | Unscored], Any] | None
    ) -> list[str | Unscored]:
        blueprint = self.blueprint(visits)
        values = blueprint.space.values(blueprint.space.baseline)
        async with blueprint.start(MemoryCache()) as started:
            for name in changed_since(self.fingerprints, started):
                self._notify(f"'{name}' has changed since the search: its evidence may not hold.")
            places = asyncio.Semaphore(2 * started.pipeline.slots)

            async def write(visit: Visit) -> str | Unscored:
                async with places:
                    output = await started.pipeline.run(values, visit)
                if isinstance(output, Output):
                    return output.note or Unscored("the pipeline wrote no note")
                return output

            tasks, notes = [asyncio.create_task(write(visit)) for visit in visits], []
            try:
                for visit, task in zip(visits, tasks, strict=True):
                    notes.append(await task)
                    if done:
                        done(visit, notes[-1])
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
            return notes
