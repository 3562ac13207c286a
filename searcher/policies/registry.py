"""The policies, by the name that the queue file uses."""

from collections.abc import Callable

from searcher.night import Policy
from searcher.policies.plain import Plain

POLICIES: dict[str, Callable[[], Policy]] = {"plain": Plain}
DEFAULT_POLICY = "plain"
