"""The policies, by the name that the queue file uses. Reading a queue does not import SciPy."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from searcher.night import Policy


def _race() -> "Policy":
    from searcher.policies.race.policy import Race

    return Race()


def _plain() -> "Policy":
    from searcher.policies.plain import Plain

    return Plain()


POLICIES: dict[str, Callable[[], "Policy"]] = {"race": _race, "plain": _plain}
DEFAULT_POLICY = "race"
