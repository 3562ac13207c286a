"""Whether a judge is, or is kin to, a model whose notes it would score."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from urllib.parse import urlsplit

from engines.models import Model
from engines.schema import ModelSection

_FAMILIES = {
    "Claude": r"claude",
    "Command": r"command-[ra]",
    "DeepSeek": r"deepseek",
    "Falcon": r"falcon",
    "Gemini": r"gemini",
    "Gemma": r"gemma",
    "GLM": r"glm",
    "GPT": r"gpt(?!q)|^o\d(?:-|$)",
    "Granite": r"granite",
    "Grok": r"grok",
    "InternLM": r"internlm",
    "Kimi": r"kimi",
    "Llama": r"(?<!\bo)llama(?!.?cpp)|meditron",
    "Mistral": r"(?:mi[sx]|minis|magis|devs|codes|pix)tral",
    "Nemotron": r"nemotron",
    "OLMo": r"olmo",
    "Phi": r"(?:\b|medi)phi-?\d|mediphi",
    "Qwen": r"qwen|\bqwq",
    "SmolLM": r"smollm",
}
_SNAPSHOT = re.compile(r"models--[^/]*--([^/]+)/snapshots/.*")
_PACKAGING = re.compile(
    r"(?:[-.:@](?:latest|free|awq|gptq|gguf|ct2|bnb|fp8|fp16|bf16|int[48]|[48]bit|w\da\d+|"
    r"instruct|it|chat|q\d(?:-\w{1,2}){0,2}))+$|^meta-"
)
_LOOPBACK = re.compile(r"localhost\.?|127(?:\.\d+)+|::1?|0\.0\.0\.0")


class Kinship(StrEnum):
    SAME = "same"
    """One model, however it is named, reached or quantised."""
    FAMILY = "family"
    """One maker's line, or an adapter and its base."""


@dataclass(frozen=True)
class Identity:
    """What is known of a model: from the queue file, and more once its server has answered."""

    name: str
    places: frozenset[tuple[str, int | None, str]] = frozenset()
    version: str | None = None
    fingerprint: str | None = None
    root: str | None = None
    """Where its server says that the weights came from."""
    base: str | None = None
    """The root of the model that it is an adapter of."""

    @classmethod
    def declared(cls, section: ModelSection) -> "Identity":
        return cls(section.name, frozenset(map(_place, section.urls)), section.version)

    @classmethod
    def opened(cls, section: ModelSection, model: Model) -> "Identity":
        match model.weights:
            case (_, dict(card)):
                pass
            case _:
                card = {}
        return replace(
            cls.declared(section),
            fingerprint=model.fingerprint,
            root=str(card.get("root") or card.get("id") or section.name),
            base=section.model if section.adapter else card.get("base") and str(card["base"]),
        )

    @property
    def stems(self) -> set[str]:
        return {_stem(name) for name in (self.name, self.root) if name}

    @property
    def families(self) -> set[str]:
        return {family for stem in (*self.stems, _stem(self.base or "")) for family in _kin(stem)}


def kinship(one: Identity, other: Identity) -> Kinship | None:
    if _same(one, other):
        return Kinship.SAME
    adapted = any(a.base and a.base in (b.root, b.base) for a, b in ((one, other), (other, one)))
    return Kinship.FAMILY if adapted or one.families & other.families else None


def objection(kin: Kinship | None, maker: str, allow_family: bool) -> str | None:
    """Why a judge may not score the notes of `maker`, as words to follow the judge's name."""
    if kin is Kinship.SAME:
        return f"is the same model as {maker}; a model may not score its own notes"
    if kin is Kinship.FAMILY and not allow_family:
        return (
            f"is of the same family as {maker}, and may favour its notes; "
            "choose another, or set `scoring: {same_family_judges: true}`"
        )
    return None


def _same(one: Identity, other: Identity) -> bool:
    if one.fingerprint and one.fingerprint == other.fingerprint:
        return True
    # A published name means one model anywhere; one such as `default` means it on one server only.
    published = [{re.sub(r"\W", "", s) for s in it.stems if _kin(s)} for it in (one, other)]
    if published[0] & published[1]:
        return True
    together = bool(one.places & other.places)
    if together and one.name == other.name:
        return True
    return bool(one.root) and one.root == other.root and (together or one.version == other.version)


def _stem(name: str) -> str:
    last = _SNAPSHOT.sub(r"\1", name).rstrip("/").rpartition("/")[2]
    return _PACKAGING.sub("", last.lower().replace("_", "-"))


def _kin(stem: str) -> set[str]:
    return {family for family, pattern in _FAMILIES.items() if re.search(pattern, stem)}


def _place(url: str) -> tuple[str, int | None, str]:
    parts = urlsplit(url)
    host = parts.hostname or ""
    port = None if parts.port in (80, 443) else parts.port
    return "localhost" if _LOOPBACK.fullmatch(host) else host, port, parts.path.removesuffix("/v1")
