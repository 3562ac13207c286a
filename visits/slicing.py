"""Which slice a visit lies in, and keeping the slices apart."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

from visits.columns import fold
from visits.keys import content_key
from visits.types import Slice, Visit

SHARES = {Slice.VALIDATION: 0.4, Slice.TEST: 0.35, Slice.AUDIT: 0.25}
_NAMES = {
    Slice.VALIDATION: "validation valid val dev development train training",
    Slice.TEST: "test testing",
    Slice.AUDIT: "audit",
}
_BY_NAME = {name: member for member, names in _NAMES.items() for name in names.split()}


def named_slice(name: str) -> Slice | None:
    return _BY_NAME.get(fold(name))


def drawn_slice(key: str, seed: int) -> Slice:
    """A slice drawn with the chances of `SHARES`, by the key alone: other visits never move it."""
    share = int(content_key("slice", seed, key), 16) / 2**128
    if share < SHARES[Slice.VALIDATION]:
        return Slice.VALIDATION
    return Slice.TEST if share < 1 - SHARES[Slice.AUDIT] else Slice.AUDIT


def limited(visits: Sequence[Visit], limit: int, seed: int) -> list[Visit]:
    """At most `limit` visits of each slice, in their order. A higher limit keeps them all."""
    ranked = sorted(visits, key=lambda visit: content_key("limit", seed, visit.id))
    kept = {id for name in Slice for id in [v.id for v in ranked if v.slice is name][:limit]}
    return [visit for visit in visits if visit.id in kept]


def wording(text: str) -> bytes:
    """A digest that ignores letter case, spacing and quotation marks."""
    if not text.isascii():
        text = re.sub("[‘’“”\u200b\ufeff]", "", unicodedata.normalize("NFKC", text))
    return hashlib.sha256(text.casefold().encode().translate(None, b" \t\n\r\f\v'\"")).digest()
