"""The knobs of the built-in pipeline, by the name that the queue file uses."""

from knobs.kind import Kind
from knobs.kinds.asr import ASR
from knobs.kinds.model import MODEL
from knobs.kinds.prompt import PROMPT
from knobs.kinds.sampling import SAMPLING
from knobs.kinds.scaffold import SCAFFOLD

KINDS: dict[str, Kind] = {
    "asr": ASR,
    "model": MODEL,
    "prompt": PROMPT,
    "scaffold": SCAFFOLD,
    **SAMPLING,
}
