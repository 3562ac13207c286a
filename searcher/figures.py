"""Numbers as people read them."""

from collections.abc import Mapping
from typing import Any


def figure(number: float | None, sign: str = "+") -> str:
    """Two decimals, or more where a small scale needs them."""
    if number is None:
        return "?"
    return (
        f"{number + 0.0:{sign}.2f}" if number == 0 or abs(number) >= 0.1 else f"{number:{sign}.2g}"
    )


def with_interval(evidence: Mapping[str, Any] | None) -> str:
    """A paired difference's document, as `+1.25 (-0.40 to +2.90)`."""
    if evidence is None:
        return ""
    if evidence["low"] is None:
        return f"{figure(evidence['difference'])} (no interval)"
    ends = f"{figure(evidence['low'])} to {figure(evidence['high'])}"
    return f"{figure(evidence['difference'])} ({ends})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def assignments(config: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in config.items())
