"""Many names in one line of a message."""

from collections.abc import Sequence


def listed(names: Sequence[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
