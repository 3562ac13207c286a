"""One model grades a note by the rubric."""

from functools import partial
from pathlib import Path

from engines.models import Model
from engines.templates import Templates
from evaluators.judges.asking import Asker
from evaluators.judges.quoting import quoted
from evaluators.rubric.reply import SCHEMA, read_reply
from evaluators.rubric.scorecard import Scorecard
from visits.cases import CaseSheet
from visits.errors import Unscored
from visits.keys import content_key

TEMPLATES = Templates(Path(__file__).parent / "templates")


class RubricJudge:
    def __init__(self, model: Model) -> None:
        self.name = f"judge {model.alias}"
        self.fingerprint = content_key(model.fingerprint, TEMPLATES.fingerprint("rubric"))
        self._asker = Asker(model, "rubric", SCHEMA)

    async def grade(self, note: str, transcript: str, sheet: CaseSheet) -> Scorecard | Unscored:
        data = {
            "sheet": quoted(sheet.as_text()),
            "transcript": quoted(transcript),
            "note": quoted(note),
        }
        return await self._asker.ask(
            partial(TEMPLATES.render, "rubric", **data), lambda text: read_reply(text, self.name)
        )
