"""The policies, by the name that the queue file uses."""

from collections.abc import Callable

from searcher.night import Policy
from searcher.policies.plain import Plain
from searcher.policies.race.policy import Race

POLICIES: dict[str, Callable[[], Policy]] = {"race": Race, "plain": Plain}
DEFAULT_POLICY = "race"
