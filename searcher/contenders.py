"""The systems that `compare` is given: configs to run, and notes already written."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluators.judges.independence import Identity, kinship, objection
from knobs.blueprint import Blueprint, Started
from knobs.export import Export, changed_since
from knobs.export_format import as_json
from knobs.output import Output
from knobs.registry import SPEECH_KINDS
from searcher.bench import Bench
from searcher.plan import Plan
from searcher.views.export import export
from searcher.views.searches import Log
from visits.errors import InputError, Unscored
from visits.notes import read_notes
from visits.types import Visit

_CONFIG = re.compile(r"baseline|incumbent|trial:(\d{1,9})", re.IGNORECASE)


class Scribe:
    """The baseline of a blueprint, which for an export is its one config."""

    def __init__(
        self,
        name: str,
        blueprint: Callable[[Sequence[Visit]], Blueprint],
        fingerprints: dict[str, str],
    ) -> None:
        self._name, self._blueprint, self._fingerprints = name, blueprint, fingerprints

    async def check(self, visits: Sequence[Visit], bench: Bench, allow_family: bool) -> None:
        """Refuses a judge that has a hand in its notes."""
        blueprint = self._blueprint(visits)
        async with blueprint.start(bench.cache) as started:
            for name in changed_since(self._fingerprints, started):
                bench.watcher.notify(f"{self._name}: '{name}' has changed since the search.")
            makers = await _makers(blueprint, started)
        allow_family = allow_family or bool(blueprint.section.harness)
        for judge, identity in bench.judges:
            for maker, theirs in makers.items():
                whom = f"'{maker}' of {self._name}"
                if cause := objection(kinship(identity, theirs), whom, allow_family):
                    raise InputError(f"the judge '{judge}' {cause}")

    async def write(self, visits: Sequence[Visit], bench: Bench) -> list[str | Unscored]:
        blueprint = self._blueprint(visits)
        values = blueprint.space.values(blueprint.space.baseline)
        async with blueprint.start(bench.cache) as started:
            outputs = await bench.batches(started.pipeline.slots).map(
                lambda visit: started.pipeline.run(values, visit), visits, f"writing {self._name}"
            )
        nothing = Unscored("the pipeline wrote no note")
        return [(one.note or nothing) if isinstance(one, Output) else one for one in outputs]


async def _makers(blueprint: Blueprint, started: Started) -> dict[str, Identity]:
    values, sections = blueprint.space.values(blueprint.space.baseline), blueprint.section.models
    if blueprint.section.harness:  # Its values' names are all that is known of its models.
        return {value.name: Identity(value.name) for value in values.values()}
    return {
        alias: Identity.opened(sections[alias], await started.models.open(alias))
        for knob, value in values.items()
        if knob not in SPEECH_KINDS
        for alias in value.models
        if alias in sections
    }


def _exported(name: str, path: Path, notify: Callable[[str], None]) -> Scribe:
    loaded = Export(path, notify)
    return Scribe(name, loaded.blueprint, loaded.fingerprints)


def contender(
    name: str, plan: Plan | None, notify: Callable[[str], None]
) -> Scribe | dict[str, str]:
    """A config, or notes by id."""
    path = Path(name)
    if (word := _CONFIG.fullmatch(name)) and plan:
        if path.exists():
            notify(f"'{name}' is taken as the queue's config. For the file or folder, say ./{name}")
        if name.lower() == "baseline":
            return Scribe(name, lambda _: plan.blueprint, {})
        return _logged(name, int(word[1]) if word[1] else None, plan, notify)
    if not path.exists():
        if word:
            raise InputError(f"'{name}' needs a queue file; name one with --queue")
        raise InputError("no such file or folder, nor is it baseline, incumbent or trial:N", path)
    return _exported(name, path, notify) if _is_export(path) else read_notes(path)


def _logged(name: str, trial: int | None, plan: Plan, notify: Callable[[str], None]) -> Scribe:
    """As the search ran it, though the queue file or a prompt may since have been edited."""
    with Log(plan.file.path).latest() as (connection, search):
        # An incumbent that its audit found worse is exported only by its trial's number.
        document = export(connection, search, search.parent if trial is None else trial)
    with TemporaryDirectory() as folder:
        (path := Path(folder, "export.json")).write_text(as_json(document), "utf-8")
        return _exported(name, path, notify)


def _is_export(path: Path) -> bool:
    if path.suffix.lower() == ".json":
        with suppress(OSError, ValueError, RecursionError):
            data = json.loads(path.read_bytes())
            return isinstance(data, dict) and data.keys() >= {"schema", "pipeline"}
    return path.is_file() and path.suffix.lower() in (".yaml", ".yml")
