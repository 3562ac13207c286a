"""Write a panel's folder: whole or not at all, and never over anything."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from visits.cases import CaseSheet
from visits.errors import InputError
from visits.panel_folder import SHEETS, SHIPPED_PANEL, TRANSCRIPTS, encounter_id


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A draft that takes the place of `folder` if the block leaves a panel in it."""
    try:
        target = folder.resolve()
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            cause = "is not an empty folder, and a panel is never written over anything"
            raise InputError(f"{cause}; name a new folder", folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".panel-", dir=target.parent) as scratch:
            draft = Path(scratch, "panel")
            yield draft
            if draft.exists():
                draft.rename(target)  # which fails if the folder has been filled meanwhile
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", folder) from None


def write_cases(draft: Path, cases: Sequence[tuple[CaseSheet, str]], label: str) -> None:
    (draft / TRANSCRIPTS).mkdir(parents=True)
    sheets = [sheet.as_json() for sheet, _ in cases]
    (draft / SHEETS).write_text(json.dumps(sheets, indent=1, ensure_ascii=False) + "\n", "utf-8")
    (draft / "README.md").write_text(label + "\n", "utf-8")
    for place, (_, transcript) in enumerate(cases, 1):
        (draft / TRANSCRIPTS / f"{encounter_id(place)}.md").write_text(transcript + "\n", "utf-8")


def copy_shipped(folder: Path) -> None:
    with new_folder(folder) as draft:
        # File by file, so that the copy of a read-only installation can be edited.
        (draft / TRANSCRIPTS).mkdir(parents=True)
        for file in filter(Path.is_file, SHIPPED_PANEL.rglob("*")):
            shutil.copyfile(file, draft / file.relative_to(SHIPPED_PANEL))
