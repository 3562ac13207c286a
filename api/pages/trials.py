"""The list of trials, and one trial."""

from dataclasses import asdict
from math import ceil
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BeforeValidator

from api.differences import Marked, only_in
from api.rendering import SearchId, page, page_router
from searcher.states import Outcome, Reason
from searcher.views.searches import Log, NotFound
from searcher.views.selection import MAX_TEXT, Selection, Sort
from searcher.views.trials import count_trials, list_trials, show_trial

PAGE_SIZE = 50
_BLANK = BeforeValidator(lambda chosen: chosen or None)
"""A form sends "any" as an empty value."""


def router(log: Log) -> APIRouter:
    pages = page_router()

    @pages.get("/trials")
    def trials_page(
        request: Request,
        search: SearchId = None,
        outcome: Annotated[Outcome | None, _BLANK] = None,
        reason: Annotated[Reason | None, _BLANK] = None,
        knob: str | None = None,
        text: Annotated[str | None, Query(max_length=MAX_TEXT)] = None,
        sort: Sort = Sort.DECIDED,
        descending: bool = False,
        number: Annotated[int, Query(alias="page", ge=1)] = 1,
    ) -> Response:
        text = (text or "").strip() or None
        selection = Selection(outcome, reason, knob or None, text, sort, descending)
        try:
            with log.latest(search) as (connection, found):
                total = count_trials(connection, found.id)
                matching = count_trials(connection, found.id, selection)
                last = max(ceil(matching / PAGE_SIZE), 1)
                number = min(number, last)
                offset = (number - 1) * PAGE_SIZE
                rows = []
                if matching:
                    rows = list_trials(connection, found.id, PAGE_SIZE, offset, selection)
        except NotFound:
            if search is not None:
                raise
            return page(request, "trials.html", total=0)
        return page(
            request,
            "trials.html",
            trials=rows,
            total=total,
            matching=matching,
            number=number,
            last=last,
            chosen=asdict(selection) | {"descending": descending or None},
            choices={"outcome": Outcome, "reason": Reason, "knob": found.definition["knobs"]},
            max_text=MAX_TEXT,
        )

    @pages.get("/trials/{number}")
    def trial_page(
        request: Request, number: int, search: SearchId = None, metric: str | None = None
    ) -> Response:
        with log.latest(search) as (connection, found):
            trial = show_trial(connection, found, number, metric=metric or None)
            total = count_trials(connection, found.id)
        before, after = trial["change"]["incumbent"], trial["change"]["candidate"]
        return page(
            request,
            "trial.html",
            trial=trial,
            total=total,
            before=Marked(before, only_in(before, [after], exact=True)).runs(),
            after=Marked(after, only_in(after, [before], exact=True)).runs(),
        )

    return pages
