"""Where visits come from: the queue's `visits` section, and a command's VISITS argument."""

from pathlib import Path
from typing import Any, Protocol, Self

from pydantic import Field, model_validator

from visits import panel_folder
from visits.columns import VISIT_NAMES, fold
from visits.datasets import aci_bench, mts_dialog, primock57
from visits.errors import InputError
from visits.recorded import ids_in, read_folder
from visits.schema import QueuePath, Section, nearest, wrong
from visits.slicing import drawn_slice, limited
from visits.types import Visit
from visits.visit_table import read_visit_table

BUNDLED = "bundled"
TABLE = "table"
PANEL = "panel"
BUNDLED_PATH = Path(__file__).with_name("bundled.jsonl")


class Dataset(Protocol):
    """A source that is a folder in a known layout: a module of `visits.datasets`."""

    def find(self, path: Path) -> Path | None:
        """The folder to read, if `path` holds this data set."""

    def read(self, folder: Path) -> list[Visit]:
        """Its visits in their slices, in a stable order."""


DATASETS: dict[str, Dataset] = {
    "aci-bench": aci_bench,
    "mts-dialog": mts_dialog,
    "primock57": primock57,
}


def _sources() -> list[str]:
    return [BUNDLED, TABLE, PANEL, *DATASETS]


class VisitsSection(Section):
    """The visits of a search."""

    source: str = TABLE
    path: QueuePath | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    """Our name → the user's column."""
    seed: int = 0
    """Of the split and of `limit`. Apart from the search's seed, which moves no visit."""
    limit: int | None = Field(default=None, ge=1)
    """The most visits in each slice."""

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, data: Any) -> Any:
        if isinstance(data, str):
            data = {"source" if data.lower() in _sources() else "path": data} if data else {}
        if isinstance(data, dict) and isinstance(data.get("source"), str):
            spelled = {fold(name): name for name in _sources()}
            return {**data, "source": spelled.get(fold(data["source"]), data["source"])}
        return data

    @model_validator(mode="after")
    def _keys_fit_the_source(self) -> Self:
        if self.source not in _sources():
            raise wrong(f"unknown source; {nearest(self.source, _sources())}", "source")
        if self.source == BUNDLED and self.path is not None:
            raise wrong("the bundled visits take no path; use `source: table`", "path")
        if self.source not in (BUNDLED, PANEL) and self.path is None:
            raise wrong(f"source '{self.source}' needs a `path`")
        if self.columns and self.source != TABLE:
            raise wrong("only a table has columns to name", "columns")
        for name, theirs in self.columns.items():
            if name not in VISIT_NAMES:
                raise wrong(f"unknown column; {nearest(name, VISIT_NAMES)}", "columns", name)
            # Every other column reaches the pipeline, which must not see the reference.
            if name != "note" and fold(theirs) == fold(self.columns.get("note", "")):
                raise wrong(f"'{theirs}' is also given as the note", "columns", name)
        return self

    def load(self) -> list[Visit]:
        """The visits, in the order of their files."""
        path = self.path or BUNDLED_PATH
        if self.source == PANEL or (self.source == TABLE and panel_folder.find(path)):
            visits = read_panel(self.path or panel_folder.SHIPPED_PANEL)
        elif self.source in DATASETS:
            visits = _read_dataset(path, [self.source])
        elif path.is_dir() and not self.columns:
            visits = _read_dataset(path, list(DATASETS))
        else:
            visits = read_visit_table(path, self.columns, self.seed)
        return limited(visits, self.limit, self.seed) if self.limit else visits


def read_visits(path: Path | str) -> list[Visit]:
    """A table, a panel's or data set's folder, a folder of transcripts, `bundled` or `panel`.

    The word `panel` means the shipped panel, unless a file or folder here has that name. These
    visits are for no search, so a table's slices are not checked.
    """
    if str(path) == PANEL and not Path(path).exists():
        return read_panel(panel_folder.SHIPPED_PANEL)
    path = BUNDLED_PATH if str(path) == BUNDLED else Path(path)
    if panel_folder.find(path):
        return read_panel(path)
    if not path.is_dir():
        return read_visit_table(path, {}, 0, searched=False)
    if any(dataset.find(path) for dataset in DATASETS.values()):
        return _read_dataset(path, list(DATASETS))
    return _read_transcripts(path)


def _read_transcripts(folder: Path) -> list[Visit]:
    found = read_folder(folder, ids_in(folder))
    if found.unreadable:
        raise InputError(next(iter(found.unreadable.values())))
    if not found.transcripts:
        raise InputError(f"holds no transcripts, and is no clone of {', '.join(DATASETS)}", folder)
    return [
        Visit(id, drawn_slice(id, 0), transcript if transcript.text else None)
        for id, transcript in found.transcripts.items()
    ]


def read_panel(path: Path) -> list[Visit]:
    """The visits of a panel's folder, each with its case sheet."""
    if folder := panel_folder.find(path):
        return panel_folder.read(folder)
    if not path.exists():
        raise InputError("no such folder; `scribe-search panel FOLDER` makes a panel", path)
    raise InputError(f"is not a panel: it holds no {panel_folder.SHEETS}", path)


def _read_dataset(path: Path, names: list[str]) -> list[Visit]:
    for name in names:
        if folder := DATASETS[name].find(path):
            return DATASETS[name].read(folder)
    if not path.exists():
        raise InputError("no such folder", path)
    raise InputError(f"is not a clone of {' or '.join(names)}, nor its data folder", path)
