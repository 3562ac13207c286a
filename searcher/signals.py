"""What signals mean to a night."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def asking_to_stop() -> Iterator[Callable[[], bool]]:
    """Gives a test of whether SIGINT or SIGTERM has come. A second Ctrl-C ends the process at
    once, which loses no more than a crash. A closed terminal's SIGHUP changes nothing."""
    heard: set[int] = set()

    def hear(number: int, _: object) -> None:
        heard.add(number)
        if number == signal.SIGINT:
            signal.signal(signal.SIGINT, signal.SIG_DFL)

    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    before = [signal.signal(number, hear) for number in numbers]
    try:
        yield lambda: bool(heard - {signal.SIGHUP})
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
