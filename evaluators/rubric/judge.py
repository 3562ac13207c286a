"""One model grades a note by the rubric."""

from pathlib import Path

from engines.calls import Message, Sampling
from engines.models import Model
from engines.templates import Templates
from evaluators.judges.judge import ATTEMPTS, HOPELESS
from evaluators.judges.quoting import quoted
from evaluators.rubric.reply import SCHEMA, read_reply
from evaluators.rubric.scorecard import Scorecard
from visits.cases import CaseSheet
from visits.errors import Unscored
from visits.keys import content_key

TEMPLATES = Templates(Path(__file__).parent / "templates")
_RETRY_TEMPERATURE = 0.4


class RubricJudge:
    def __init__(self, model: Model) -> None:
        self._model, self.name = model, f"judge {model.alias}"
        self.fingerprint = content_key(model.fingerprint, TEMPLATES.fingerprint("rubric"))
        self._was_readable, self._given_up = False, 0

    async def grade(self, note: str, transcript: str, sheet: CaseSheet) -> Scorecard | Unscored:
        data = {
            "sheet": quoted(sheet.as_text()),
            "transcript": quoted(transcript),
            "note": quoted(note),
        }
        fault = None
        for attempt in range(1, ATTEMPTS + 1):
            request = TEMPLATES.render("rubric", **data, fault=fault, attempt=attempt)
            call = await self._model.complete(
                [Message(role="user", content=request)],
                Sampling(temperature=_RETRY_TEMPERATURE if fault else 0.0, seed=attempt - 1),
                stage="rubric",
                schema=SCHEMA,
                check=self._check,
            )
            if not isinstance(call, Unscored):
                self._was_readable = True
                return read_reply(call.text, self.name)
            fault = call.reason
            if not fault.startswith("the reply"):
                break  # The request is at fault, so another attempt would fare no better.
            if self._given_up >= HOPELESS and not self._was_readable:
                break
        else:
            self._given_up += 1
        return Unscored(f"{self.name}: {fault}")

    def _check(self, text: str) -> str | None:
        card = read_reply(text, self.name)
        return f"the reply was unreadable: {card.reason}" if isinstance(card, Unscored) else None
