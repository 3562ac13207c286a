"""A model writes one case: its sheet, and then a transcript that must pass the check."""

from dataclasses import dataclass
from pathlib import Path

from engines.calls import Message, Sampling
from engines.models import Model
from engines.templates import Templates
from evaluators.judges.quoting import quoted
from evaluators.lexicon import Lexicon
from searcher.panel.briefs import Brief
from searcher.panel.checking import Fault, Flaw, check_case
from searcher.panel.sheet_reply import SCHEMA, read_sheet
from visits.cases import CaseSheet
from visits.errors import Unscored
from visits.turns import parse_turns
from visits.types import Transcript

TEMPLATES = Templates(Path(__file__).parent / "templates")
ATTEMPTS = 3
_TEMPERATURE = 0.7


@dataclass(frozen=True, slots=True)
class Case:
    """A case that passed the check."""

    sheet: CaseSheet
    transcript: str
    drafts: int


@dataclass(frozen=True, slots=True)
class Dropped:
    brief: Brief
    faults: list[Fault]
    """Those of the last attempt."""


class Author:
    def __init__(self, model: Model, lexicon: Lexicon) -> None:
        self._model, self._lexicon = model, lexicon

    async def write(self, brief: Brief) -> Case | Dropped:
        sheet = await self._sheet(brief)
        if isinstance(sheet, Unscored):
            return Dropped(brief, [Fault(Flaw.NO_SHEET, sheet.reason)])
        draft, faults = "", list[Fault]()
        for attempt in range(1, ATTEMPTS + 1):
            request = TEMPLATES.render(
                "transcript",
                trap=brief.trap,
                detail=quoted(sheet.trap_detail),
                facts=[quoted({name: facts}) for name, facts in sheet.facts().items() if facts],
                draft=draft and quoted(draft),
                faults=[quoted({"fault": one.reason, "sheet": one.fact}) for one in faults],
                attempt=attempt,
            )
            # A draft that fails the check is cached too: the next request is made from it.
            call = await self._model.complete(
                [Message(role="user", content=request)],
                Sampling(temperature=_TEMPERATURE, max_tokens=3072, seed=brief.seed + attempt),
                stage="panel transcript",
            )
            if isinstance(call, Unscored):
                draft, faults = "", [Fault(Flaw.NO_TRANSCRIPT, call.reason)]
                continue
            draft = _talk(call.text)
            if not (faults := check_case(sheet, draft, self._lexicon)):
                return Case(sheet, draft, attempt)
        return Dropped(brief, faults)

    async def _sheet(self, brief: Brief) -> CaseSheet | Unscored:
        def check(text: str) -> str | None:
            sheet = read_sheet(text, brief, self._lexicon)
            return sheet.reason if isinstance(sheet, Unscored) else None

        fault = ""
        for attempt in range(1, ATTEMPTS + 1):
            request = TEMPLATES.render("sheet", brief=brief, fault=fault, attempt=attempt)
            call = await self._model.complete(
                [Message(role="user", content=request)],
                Sampling(temperature=_TEMPERATURE, seed=brief.seed + attempt),
                stage="panel sheet",
                schema=SCHEMA,
                check=check,
            )
            if not isinstance(call, Unscored):
                return read_sheet(call.text, brief, self._lexicon)
            fault = call.reason
        return Unscored(fault)


def _talk(reply: str) -> str:
    """The turns alone, without a model's preface or code fence."""
    unfenced = "\n".join(line for line in reply.splitlines() if not line.startswith("```"))
    return Transcript.from_turns(turn for turn in parse_turns(unfenced) if turn.speaker).text
