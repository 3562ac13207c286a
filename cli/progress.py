"""Show a running search on stderr: a live bar on a terminal, and a line now and then in a log."""

import os
import sys
import time
from typing import Any, Self, TextIO, cast

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from cli.output import printable
from searcher.figures import duration
from searcher.watching import Progress

LOG_SECONDS = 20
_COLOURS = {"accepted": "bold green", "failed": "red", "inconclusive": "yellow"}


class _Stderr:
    """A night outlives its terminal, and whatever read its log."""

    def __init__(self) -> None:
        self._stream = sys.stderr  # A live bar puts a proxy in its place.

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class Display:
    def __init__(self) -> None:
        self._console = Console(file=cast(TextIO, _Stderr()), highlight=False)
        self._console.soft_wrap = not self._console.is_terminal  # A log keeps its lines whole.
        self._bar = bars.Progress(
            bars.SpinnerColumn(),
            bars.BarColumn(20),
            bars.TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", total=None)
        self._logged_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def notify(self, text: str) -> None:
        self._console.print(Text(printable(text)))

    def progress(self, progress: Progress) -> None:
        line = f"{progress.done:,} of about {progress.total:,} evaluations"
        if progress.seconds_left is not None:
            line += f", {duration(progress.seconds_left)} left"
        line = printable(f"{line}; {progress.doing}")
        if self._console.is_terminal:
            self._bar.start()  # Not sooner, as a model's download draws a bar of its own.
            self._bar.update(
                self._task, completed=progress.done, total=progress.total, description=line
            )
        elif time.monotonic() > self._logged_at + LOG_SECONDS:
            self._logged_at = time.monotonic()
            self.notify(line)

    def decided(self, trial: dict[str, Any]) -> None:
        move = printable(f"Trial {trial['number']}, {trial['knob']} = {trial['value']}: ")
        outcome = trial["outcome"], _COLOURS.get(trial["outcome"], "")
        self._console.print(Text.assemble(move, outcome, ". ", printable(trial["sentence"])))
