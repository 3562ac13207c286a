"""A queue file, read and checked as far as can be without calling a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from engines.models import Models
from evaluators.metric import Need
from evaluators.registry import METRICS
from evaluators.scorer import Scorer, default_names
from knobs.blueprint import Blueprint
from knobs.kinds.prompt import PROMPT
from knobs.kinds.verifier import check_filters
from knobs.locating import located_in, under
from knobs.schema import PipelineSection
from knobs.space import Move
from knobs.yaml_file import YamlFile
from searcher.address import Address, address_of, read_queue_file
from searcher.evidence import Cohort
from searcher.goal import Goal
from searcher.judges import check_judges, open_judges
from searcher.night import Night
from searcher.queue import Queue
from searcher.queue_goal import goal_of
from searcher.trial import Idea
from visits.listing import listed
from visits.schema import wrong
from visits.types import Slice, Visit


@dataclass(frozen=True)
class Plan:
    file: YamlFile
    queue: Queue
    address: Address
    visits: list[Visit]
    blueprint: Blueprint
    goal: Goal
    ideas: list[Idea]
    declared: list[int]
    """How many values each knob has by the file alone."""

    def visits_in(self, slice: Slice) -> list[Visit]:
        return [visit for visit in self.visits if visit.slice is slice]

    async def open_scorer(self, models: Models) -> Scorer:
        with located_in(self.file):
            panel = await open_judges(self.queue, self.blueprint.space, models)
        known = [name for name in self.goal.metrics if name in METRICS]
        costly = [name for name in known if Need.MODEL in METRICS[name].needs]
        names = default_names(judged=bool(panel), sheets=self.queue.on_panel()) + costly
        return Scorer(names, settings=self.queue.scoring, panel=panel, executor=models.executor)

    def forget_added(self) -> None:
        """Drop the numbers and prompts that a night added. Its checkpoint says which it keeps."""
        for knob, count in zip(self.blueprint.space.knobs, self.declared, strict=True):
            knob.keep_first(count)

    def add_prompts(self, prompts: Sequence[dict[str, str]]) -> None:
        """Make a proposer's prompts values of the `prompt` knob, if the queue still has it."""
        for knob in self.blueprint.space.knobs:
            for prompt in prompts if knob.name == "prompt" else ():
                knob.add(PROMPT.parse(prompt, self.blueprint.context))

    def new_night(self, slots: int) -> Night:
        # Twice the slots keeps them busy while the oldest result is awaited; one slot needs none.
        queue = self.queue
        lookahead = 2 * slots - 1 if queue.lookahead == "auto" else queue.lookahead
        space, cohort = self.blueprint.space, Cohort.of(self.visits)
        return Night(space, cohort, self.goal, queue.budget, self.ideas, queue.seed, lookahead)


def load_queue(path: Path) -> Queue:
    """The file's sections alone: its visits are not read."""
    return _queue_in(read_queue_file(path))


def _queue_in(file: YamlFile) -> Queue:
    with located_in(file):
        return Queue.model_validate(file.data, context={"folder": file.path.parent})


def load_plan(path: Path, notify: Callable[[str], None]) -> Plan:
    return plan_of(read_queue_file(path), notify)


def plan_of(file: YamlFile, notify: Callable[[str], None]) -> Plan:
    folder, queue = file.path.parent, _queue_in(file)
    with located_in(file):
        address, goal = address_of(file), goal_of(queue)
        if queue.visits.path and not queue.visits.path.exists():
            raise wrong(f"there is no file or folder {queue.visits.path}", "visits", "path")
        visits = queue.visits.load()
        _check_visits(visits, goal, queue, notify)
        blueprint = Blueprint(queue, queue.context(folder, visits, notify))
        check_judges(queue, blueprint.space)
        _check_prices(queue, blueprint)
        check_filters(blueprint.space, queue.scoring)
        for knob in blueprint.space.knobs:
            for control in knob.controls:
                baseline = f"The baseline is {knob.name} = {knob.values[0].name}"
                notify(f"'{control.name}' is a control: it is measured, not searched. {baseline}.")
        ideas = _ideas(queue, blueprint)  # First, as an idea may add a number to a range.
        declared = [len(knob.values) for knob in blueprint.space.knobs]
        return Plan(file, queue, address, visits, blueprint, goal, ideas, declared)


def _check_visits(
    visits: Sequence[Visit], goal: Goal, queue: Queue, notify: Callable[[str], None]
) -> None:
    for slice in Slice.VALIDATION, Slice.TEST:
        if not any(visit.slice is slice for visit in visits):
            cause = f"none of the {len(visits)} visits is in the {slice} slice"
            raise wrong(f"{cause}; add visits, or give them a `slice` column", "visits")
    wanted = [*goal.objective, *(rail.metric for rail in goal.guardrails if not rail.optional)]
    needing = [m for m in wanted if m in METRICS and Need.REFERENCE_NOTE in METRICS[m].needs]
    if needing and (lacking := [visit.id for visit in visits if not visit.note]):
        if len(lacking) == len(visits) and not (
            queue.harness and "objective" in queue.model_fields_set
        ):
            cause = f"{needing[0]} needs reference notes, and these visits have none"
            raise wrong(f"{cause}; add a `note` column or choose another `objective`", "visits")
        notify(f"{len(lacking)} visits have no reference note for {needing[0]}: {listed(lacking)}")


def models_called(queue: Queue, blueprint: Blueprint) -> list[str]:
    proposer = [queue.proposer.model] if queue.proposer else []
    return list(dict.fromkeys([*blueprint.aliases, *queue.judges, *proposer]))


def _check_prices(queue: Queue, blueprint: Blueprint) -> None:
    if queue.budget.cost is None:
        return
    listening = PipelineSection.reserved(queue)
    served = [
        a for a in models_called(queue, blueprint) if queue.models[a].urls and a not in listening
    ]
    if not served:
        raise wrong("no served model is called, so no cost can be counted", "budget", "cost")
    for alias in served:
        if queue.models[alias].input_price is None:
            raise wrong("`budget.cost` needs its input_price and output_price", "models", alias)


def _ideas(queue: Queue, blueprint: Blueprint) -> list[Idea]:
    ideas = []
    for index, entry in enumerate(queue.queue):
        with under("queue", index):
            changes = {name: value for name, value in entry.items() if name != "why"}
            if "why" in entry and len(changes) > 1 and None in changes.values():
                raise wrong("within braces, put a `why` that holds a comma in quotes", "why")
            moves = [
                Move(*queue.refer(blueprint.space, name, value, blueprint.context))
                for name, value in changes.items()
            ]
            if len(moves) != 1:
                raise wrong("an idea changes exactly one knob, and may say `why`")
            move = moves[0]
            if any(
                rule.keys() == {move.knob} and move.value in rule[move.knob]
                for rule in blueprint.space.excluded
            ):
                raise wrong("`exclude` forbids this value, so the idea could never run")
            if not isinstance(why := entry.get("why"), str | None):
                raise wrong("expected text", "why")
            ideas.append(Idea(move, why and str(why)))
    return ideas
