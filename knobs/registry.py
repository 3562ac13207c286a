"""The knobs of the built-in pipeline, by the name that the queue file uses."""

from knobs.kind import Kind
from knobs.kinds.asr import ASR
from knobs.kinds.citations import CITATIONS
from knobs.kinds.correction import CORRECTION
from knobs.kinds.model import MODEL
from knobs.kinds.prompt import PROMPT
from knobs.kinds.prompt_addition import PROMPT_ADDITION
from knobs.kinds.role_mapping import ROLE_MAPPING
from knobs.kinds.sampling import SAMPLING
from knobs.kinds.scaffold import SCAFFOLD
from knobs.kinds.verifier import VERIFIER

SPEECH_KINDS: dict[str, Kind] = {"asr": ASR, "correction": CORRECTION, "role_mapping": ROLE_MAPPING}
NOTE_KINDS: dict[str, Kind] = {
    "model": MODEL,
    "prompt": PROMPT,
    "prompt_addition": PROMPT_ADDITION,
    "scaffold": SCAFFOLD,
    "citations": CITATIONS,
    "verifier": VERIFIER,
    **SAMPLING,
}
KINDS = SPEECH_KINDS | NOTE_KINDS
