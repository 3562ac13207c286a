"""The queue's judges: kept apart from the models that make the notes, and opened as a panel."""

from collections.abc import Mapping

from engines.models import Models
from evaluators.judges.independence import Identity, Kinship, kinship, objection
from evaluators.judges.panel import Panel, open_panel
from evaluators.lexicon import load_lexicon
from knobs.registry import SPEECH_KINDS
from knobs.space import Space
from searcher.queue import Queue
from visits.schema import wrong


def check_judges(queue: Queue, space: Space) -> None:
    """By name, before any call."""
    known = {alias: Identity.declared(section) for alias, section in queue.models.items()}
    _keep_apart(queue, space, known)
    if not queue.harness:
        return
    for index, judge in enumerate(queue.judges):
        for knob, value in space.all_values():
            if kinship(known[judge], Identity(value.name)) is Kinship.SAME:
                cause = f"'{judge}' is also the harness's {knob} = {value.name}"
                raise wrong(f"{cause}; a model may not score its own notes", "judges", index)


async def open_judges(queue: Queue, space: Space, models: Models) -> Panel | None:
    """Checks them again, by what their servers say of the weights."""
    if not queue.judges:
        return None
    known = {alias: Identity.declared(section) for alias, section in queue.models.items()}
    for alias in (*queue.judges, *(() if queue.harness else _makers(queue, space))):
        known[alias] = Identity.opened(queue.models[alias], await models.open(alias))
    _keep_apart(queue, space, known)
    return await open_panel(models, queue.judges, load_lexicon(queue.scoring.terms))


def _makers(queue: Queue, space: Space) -> dict[str, str]:
    """What each model that has a hand in a note does to it."""
    if queue.harness:
        return dict.fromkeys(sorted(queue.models.keys() - queue.reserved()), "may write")
    return {
        alias: "filters" if knob == "verifier" else "writes"
        for knob, value in space.all_values()
        if knob not in SPEECH_KINDS
        for alias in value.models
        if alias in queue.models
    }


def _keep_apart(queue: Queue, space: Space, known: Mapping[str, Identity]) -> None:
    makers = _makers(queue, space)
    for index, judge in enumerate(queue.judges):
        for other in queue.judges[:index]:
            if kinship(known[judge], known[other]) is Kinship.SAME:
                cause = f"'{judge}' is the same model as '{other}', so it would vote twice"
                raise wrong(cause, "judges", index)
        for maker, job in makers.items():
            if maker == judge:
                cause = f"'{judge}' {job} the notes; a model may not score its own notes"
                raise wrong(cause, "judges", index)
            kin, whom = kinship(known[judge], known[maker]), f"'{maker}', which {job} the notes"
            if why := objection(kin, whom, queue.scoring.same_family_judges):
                raise wrong(f"'{judge}' {why}", "judges", index)
