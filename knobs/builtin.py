"""The built-in pipeline: audio → transcript → correction → roles → note → verifier."""

from collections.abc import Mapping

from engines.models import Models
from knobs.desk import Desk
from knobs.kinds.scaffold import Brief
from knobs.output import Output
from knobs.space import Value
from visits.errors import Unscored
from visits.keys import content_key
from visits.types import Visit


class BuiltIn:
    fingerprint = "built-in 1"

    def __init__(self, models: Models, slots: int) -> None:
        self._models, self.slots = models, slots

    async def run(self, values: Mapping[str, Value], visit: Visit) -> Output | Unscored:
        desk = Desk(values, self._models)
        transcript = await values["asr"].setting(desk, visit)
        for stage in "correction", "role_mapping":
            if not isinstance(transcript, Unscored):
                transcript = await values[stage].setting(desk, transcript)
        if isinstance(transcript, Unscored):
            return transcript
        desk.calls.clear()  # Two ways to one transcript are, from here on, the same work.
        note = None
        if "model" in values:
            note = await values["scaffold"].setting(desk, Brief.of(values, transcript.text))
            if not isinstance(note, Unscored):
                note = await values["verifier"].setting(desk, note, transcript.text)
        if isinstance(note, Unscored):
            return note
        signature = content_key(sorted(desk.calls), transcript, note)
        return Output(note, transcript, desk.counts, signature)
