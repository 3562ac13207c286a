"""The fix library: lines to add to a prompt, each for one criterion of the rubric."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from evaluators.rubric.scorecard import Criterion
from knobs.kind import one_of
from knobs.kinds.prompt import MAX_CHARACTERS
from knobs.locating import located_in, under
from knobs.yaml_file import read_yaml
from visits.schema import wrong

SHIPPED_FIXES = Path(__file__).with_name("fixes.yaml")
_TEXTS = TypeAdapter(dict[str, str])


@dataclass(frozen=True, slots=True)
class Fix:
    name: str
    criterion: Criterion
    text: str


def load_fixes(own: Path | None = None) -> dict[str, Fix]:
    """By name, in the order of use: the user's come first, and replace any of the same name."""
    fixes = _read(own) if own else {}
    return fixes | {name: fix for name, fix in _read(SHIPPED_FIXES).items() if name not in fixes}


def _read(path: Path) -> dict[str, Fix]:
    file, fixes = read_yaml(path), dict[str, Fix]()
    with located_in(file):
        for key, entries in file.data.items():
            with under(key):
                criterion = Criterion(one_of(key, map(str, Criterion), "a criterion"))
                if not isinstance(entries, dict | None):
                    raise wrong("give each fix a name, as in `my-fix: Its text.`")
                for name, text in _TEXTS.validate_python(entries or {}).items():
                    if name in fixes or name.lower() == "none":
                        raise wrong(f"the name '{name}' is taken", name)
                    if not 0 < len(text.strip()) <= MAX_CHARACTERS:
                        raise wrong(f"expected 1 to {MAX_CHARACTERS:,} characters of text", name)
                    fixes[name] = Fix(name, criterion, text.strip())
    return fixes
