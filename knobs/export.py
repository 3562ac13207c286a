"""Load an exported config and write notes with it. No database is needed."""

import logging
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any, Self

from pydantic import BaseModel

from knobs.blueprint import Blueprint, Started
from knobs.export_format import SCHEMA
from knobs.locating import located_in, under
from knobs.resident import Resident
from knobs.schema import PipelineSection
from knobs.space import fingerprint
from knobs.yaml_file import read_yaml
from visits.errors import InputError, RunError, Unscored
from visits.schema import QueuePath, wrong
from visits.types import Slice, Transcript, Visit

_logger = logging.getLogger("scribe-search")
_DOUBT = "has changed since the search: its evidence may not hold."


class _Pipeline(PipelineSection):
    folder: QueuePath | None = None
    """Where the harness is started."""


class _Document(BaseModel):
    config: dict[str, str]
    pipeline: _Pipeline
    fingerprints: dict[str, str] = {}
    value_fingerprints: dict[str, str] = {}


def changed_since(fingerprints: Mapping[str, str], started: Started) -> list[str]:
    """The models, and the pipeline, that are no longer as an export recorded them."""
    found = started.weights | {"pipeline": started.pipeline.fingerprint}
    return [name for name, now in found.items() if fingerprints.get(name, now) != now]


def _close(residents: dict[frozenset[str], Resident]) -> None:
    while residents:
        residents.popitem()[1].close()


class Export:
    """An export, as `scribe-search export` wrote it in YAML or JSON.

    Its models or harness start with the first note, and stay until `close` or until it is dropped.
    """

    def __init__(self, path: Path | str, notify: Callable[[str], Any] = _logger.warning) -> None:
        self._file, self._notify = read_yaml(Path(path)), notify
        if self._file.data.get("schema") != SCHEMA:
            raise InputError(
                f"not an export that this release reads: `schema` is not {SCHEMA}", path
            )
        with located_in(self._file):
            context = {"folder": Path(path).parent}
            self._document = _Document.model_validate(self._file.data, context=context)
        self.config, self.fingerprints = self._document.config, self._document.fingerprints
        self._residents: dict[frozenset[str], Resident] = {}
        self._starting = Lock()
        # At exit no thread pool takes work any more, and children end with this process anyway.
        weakref.finalize(self, _close, self._residents).atexit = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop its models or harness. Another note would start them again."""
        with self._starting:
            _close(self._residents)

    def write_note(self, transcript: str) -> str | Unscored:
        """The note for one transcript."""
        (note,) = self.write_notes([Visit("visit", Slice.VALIDATION, Transcript(transcript))])
        return note

    def write_notes(
        self, visits: Sequence[Visit], done: Callable[[Visit, str | Unscored], Any] | None = None
    ) -> list[str | Unscored]:
        """A note for each visit, in order; `done` hears of each as soon as its turn comes."""
        blueprint, resident = self._prepare(visits)
        values = blueprint.space.values(blueprint.space.baseline)
        pending, notes = [resident.write(values, visit) for visit in visits], []
        try:
            try:
                for visit, future in zip(visits, pending, strict=True):
                    notes.append(future.result())
                    if done:
                        done(visit, notes[-1])
            finally:
                for future in pending:
                    future.cancel()
        except (RunError, KeyboardInterrupt):
            self.close()  # Nothing is left at work, and the next call starts afresh.
            raise
        return notes

    def blueprint(self, visits: Sequence[Visit]) -> Blueprint:
        """Its baseline is the exported config."""
        section = self._document.pipeline
        folder = section.folder or self._file.path.parent
        with located_in(self._file):
            with under("pipeline"):
                if section.harness and not folder.is_dir():
                    raise wrong("no such folder; name the one that holds the harness", "folder")
                blueprint = Blueprint(section, section.context(folder, visits, self._notify))
            values = blueprint.space.values(blueprint.space.baseline)
            for knob, name in self.config.items():
                if knob not in values or values[knob].name != name:
                    cause = "`pipeline.knobs`, which is what runs, does not have this value"
                    raise wrong(f"{cause}; export another config with --trial", "config", knob)
        for knob, recorded in self._document.value_fingerprints.items():
            if knob in values and fingerprint(knob, values[knob], {}) != recorded:
                self._notify(f"The value of '{knob}', or a file that it names, {_DOUBT}")
        return blueprint

    def _prepare(self, visits: Sequence[Visit]) -> tuple[Blueprint, Resident]:
        """Only `asr` depends on the visits: their files, and whether they need a recogniser."""
        with self._starting:
            if self._document.pipeline.harness and (resident := self._residents.get(frozenset())):
                return resident.blueprint, resident
            blueprint = self.blueprint(visits)
            called = frozenset(m for _, value in blueprint.space.all_values() for m in value.models)
            if called not in self._residents:
                self._residents[called] = Resident(blueprint)
                for name in changed_since(self.fingerprints, self._residents[called].started):
                    self._notify(f"'{name}' {_DOUBT}")
            return blueprint, self._residents[called]
