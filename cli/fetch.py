"""`fetch`"""

from pathlib import Path
from typing import Annotated

import typer

from cli.output import JsonOption, print_json, say, tell


def fetch(
    dataset: Annotated[str, typer.Argument(help="aci-bench, mts-dialog or primock57.")],
    folder: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="By default, data/DATASET.")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option("--from", metavar="URL", help="Clone this mirror instead.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Clone a public data set, and show its licence."""
    import yaml

    from visits.datasets.fetching import clone, published

    source = published(dataset)
    folder = folder or Path("data", source.name)
    tell(f"Cloning {source.name} into {folder}")
    visits = clone(source, folder, mirror)
    section = {"source": source.name, "path": str(folder.resolve())}
    heard = sum(bool(visit.audio) for visit in visits)
    if json:
        terms = {"licence": source.licence, "credit": source.credit, "publisher": source.url}
        print_json({"visits": section, "count": len(visits), "with_audio": heard, **terms})
        return
    say(f"Fetched {len(visits):,} visits, {heard or 'none'} with audio.")
    if source.name == "primock57" and not heard:
        say("For the audio, install Git LFS and run `git lfs pull` in that folder.")
    say(f"Licence: {source.licence}\nCredit: {source.credit}; {source.url}")
    lines = yaml.safe_dump({"visits": section}, sort_keys=False, allow_unicode=True, width=10_000)
    say(f"\nPaste into queue.yaml:\n\n{lines.rstrip()}")
