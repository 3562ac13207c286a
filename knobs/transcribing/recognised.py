"""Transcripts made tonight from the visits' audio, by faster-whisper or an endpoint."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from engines.providers import EMBEDDED, WHISPER
from engines.speech.settings import Channels, Settings
from knobs.desk import Desk
from knobs.kind import Context, one_of
from knobs.locating import under
from knobs.space import Value
from knobs.transcribing.diarized import Diarized
from knobs.transcribing.source import EXPORTED, Hear, Source, covering
from knobs.transcribing.vocabulary import read_vocabulary
from visits.errors import Unscored
from visits.schema import QueuePath, wrong
from visits.types import Transcript, Visit

_SIZES = (
    "tiny base small medium tiny.en base.en small.en medium.en large-v2 large-v3 large-v3-turbo"
)
WHISPERS = [f"whisper-{size}" for size in _SIZES.split()]

_IN_PROCESS = ("beam", "vad", "compute_type", "device")


class Recogniser(Source):
    model: str | None = None
    language: str | None = None
    vocabulary: Any = []
    channels: Channels = Channels.AUTO
    rttm: QueuePath | None = None
    beam: int = Field(5, ge=1, le=20)
    vad: bool = True
    compute_type: str | None = None
    device: Literal["cpu", "cuda"] | None = None

    @field_validator("language")
    @classmethod
    def _code(cls, language: str | None) -> str | None:
        if language is None or language.lower() == "auto":
            return None
        if not (code := re.fullmatch(r"([a-z]{2,3})([-_]\w+)?", language.lower())):
            raise wrong("expected a language's code, such as en")
        return code[1]

    @field_validator("vocabulary")
    @classmethod
    def _terms(cls, terms: Any) -> Any:
        if not all(isinstance(one, str) for one in (terms if isinstance(terms, list) else [terms])):
            raise wrong("expected a list of terms, `medical`, or a file")
        return terms


@dataclass(frozen=True)
class Listening:
    """A value's setting, with what the pipeline checks when it starts."""

    settings: Settings
    hear: Hear

    async def __call__(self, desk: Desk, visit: Visit) -> Transcript | Unscored:
        return await self.hear(desk, visit)


def _locate(model: str, context: Context) -> str:
    """The name that `Models` opens it by."""
    if section := context.models.get(model):
        return WHISPER + section.name if section.provider == EMBEDDED else model
    if (folder := context.folder / Path(model).expanduser()).is_dir():
        return WHISPER + str(folder.resolve())
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) or Path(model).is_absolute():
        return WHISPER + model
    what = "a Whisper size, a hub name (owner/model), a folder, or declared under `models`"
    found = one_of(model, [*context.models, *WHISPERS], what)
    return _locate(found, context) if found in context.models else f"{WHISPER}openai/{found}"


def from_audio(section: Recogniser, context: Context) -> Value:
    if not (declared := section.model or section.name):
        raise wrong("give a `model` that transcribes, or a `folder` of transcripts")
    with under("model" if section.model else "name"):
        model = _locate(declared, context)
    if model in context.models and (keys := section.model_fields_set & {*_IN_PROCESS}):
        raise wrong("an endpoint does not take this; set it on the server", min(keys))
    with under("vocabulary"):
        vocabulary = read_vocabulary(section.vocabulary, context)
    options = section.model_dump(include={"channels", "language", *_IN_PROCESS})
    settings, name = Settings(vocabulary=vocabulary, **options), section.name or declared
    has_audio = any(visit.audio for visit in context.visits)
    if not (has_audio or section.fallback):
        raise wrong(f"'{name}' transcribes audio, and no visit has any")
    with under("rttm"):
        diarized = Diarized(section.rttm, bool(section.fallback), context)

    async def hear(desk: Desk, visit: Visit) -> Transcript | Unscored:
        if not visit.audio:
            return Unscored("the visit has no recording")
        phrases = await desk.models.transcriber(model).transcribe(visit, settings)
        return phrases if isinstance(phrases, Unscored) else diarized.transcript(visit, phrases)

    spec = section.model_dump(mode="json", exclude_defaults=True) | EXPORTED
    spec |= {"name": name, "model": model.removeprefix(WHISPER)}
    spec |= {"vocabulary": list(vocabulary)} if section.vocabulary else {}
    spec |= {"rttm": str(section.rttm.resolve())} if section.rttm else {}
    lack = f"'{name}' has no recording"
    covered = covering(hear, lambda visit: bool(visit.audio), lack, section, context)
    return Value(
        name,
        spec=spec,
        setting=Listening(settings, covered),
        content=[asdict(settings), diarized.fingerprint],
        models=(model,) if has_audio else (),
    )
