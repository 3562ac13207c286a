"""Clone a public data set with git."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from visits.columns import fold
from visits.errors import InputError, RunError
from visits.schema import nearest
from visits.sources import VisitsSection
from visits.types import Visit

_CC_BY = "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)"
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")


@dataclass(frozen=True)
class Published:
    """Where a data set is published, and on what terms."""

    name: str
    url: str
    licence: str
    credit: str


PUBLISHED = (
    Published(
        "aci-bench",
        "https://github.com/wyim/aci-bench",
        _CC_BY,
        "Yim, Fu, Ben Abacha, Snider, Lin and Yetisgen, 2023",
    ),
    Published(
        "mts-dialog",
        "https://github.com/abachaa/MTS-Dialog",
        _CC_BY,
        "Ben Abacha, Yim, Fan and Lin, 2023",
    ),
    Published(
        "primock57",
        "https://github.com/babylonhealth/primock57",
        _CC_BY,
        "Papadopoulos Korfiatis, Moramarco, Sarac and Savkov, 2022",
    ),
)


def published(name: str) -> Published:
    for dataset in PUBLISHED:
        if fold(dataset.name) == fold(name):
            return dataset
    raise InputError(f"unknown data set; {nearest(name, (each.name for each in PUBLISHED))}")


def clone(dataset: Published, folder: Path, mirror: str | None = None) -> list[Visit]:
    """The data set's visits. The folder appears only once the clone is whole and can be read."""
    target = folder.resolve()
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError("already exists, and is left as it is; name a new folder", folder)
        if target == Path.cwd():
            raise InputError("is the current folder; name a new folder", folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".fetch-", dir=target.parent) as scratch:
            partial = Path(scratch, "clone")
            _git_clone(dataset.url if mirror is None else mirror, partial)
            try:
                VisitsSection(source=dataset.name, path=partial).load()
            except InputError as error:
                place = os.path.relpath(error.path or partial, scratch)
                cause = f"the repository cannot be read as {dataset.name}: {place}: {error.cause}"
                raise InputError(cause) from None
            if target.exists():
                target.rmdir()
            partial.rename(target)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", folder) from None
    return VisitsSection(source=dataset.name, path=target).load()


def _git_clone(url: str, folder: Path) -> None:
    try:
        git = subprocess.run(
            ["git", "clone", "--quiet", "--depth=1", "--", url, str(folder)],
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise RunError("fetching needs git, which is not installed") from None
    if git.returncode:
        raise RunError(f"git could not clone it: {_LOGIN.sub('', git.stderr.strip())}")
