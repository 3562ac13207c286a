"""`asr`: where the transcript that the pipeline works on comes from."""

from typing import Any

from knobs.kind import Context, Kind, one_of
from knobs.space import Value
from knobs.transcribing.recognised import WHISPERS, Recogniser, from_audio
from knobs.transcribing.recorded import Folder, Shipped, from_data_set, from_folder
from knobs.transcribing.source import look_up
from visits.listing import listed

HUMAN = "human"
DEFAULT_WHISPER = "whisper-small"

_NO_TEXT = (
    f"no '{HUMAN}' transcript; to work from audio, give `asr` a value such as {DEFAULT_WHISPER}"
)


def _parse(declared: Any, context: Context) -> Value:
    if not isinstance(declared, dict):
        shipped = sorted({name for visit in context.visits for name in visit.recorded})
        what = "a Whisper size or a transcript that these visits have"
        name = one_of(declared, [HUMAN, *shipped, *WHISPERS], what)
        if name == HUMAN:
            hear = look_up(lambda visit: visit.transcript, _NO_TEXT)
            return Value(name, spec=name, setting=hear, control=True)
        declared = {"recorded" if name in shipped else "name": name}
    if "folder" in declared:
        return from_folder(context.section(Folder, declared), context)
    if "recorded" in declared:
        return from_data_set(context.section(Shipped, declared), context)
    return from_audio(context.section(Recogniser, declared), context)


def _default(context: Context) -> str:
    unwritten = [visit.id for visit in context.visits if not visit.transcript]
    if not unwritten:
        return HUMAN
    if all(visit.audio for visit in context.visits):
        context.notify(f"no transcript for {listed(unwritten)}, so `asr` is {DEFAULT_WHISPER}")
        return DEFAULT_WHISPER
    context.notify(f"{listed(unwritten)}: {_NO_TEXT}")
    return HUMAN


ASR = Kind(_parse, default=_default)
