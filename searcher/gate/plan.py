"""What the gate takes from a queue file, checked before any model is called."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from knobs.blueprint import Blueprint
from knobs.fixes import Fix, load_fixes
from knobs.kinds.prompt import PROMPT
from knobs.locating import located_in, under
from knobs.space import Value
from knobs.yaml_file import YamlFile
from searcher.address import Address, address_of, read_queue_file
from searcher.gate.schema import SHIPPED_CASES
from searcher.judges import check_judges
from searcher.queue import Queue
from visits.schema import wrong
from visits.slicing import wording
from visits.types import Visit

_OF_THE_SEARCH = ("objective", "guardrails", "exclude", "queue", "proposer")
_PROMPT_KNOBS = ("prompt", "prompt_addition")


@dataclass(frozen=True)
class GatePlan:
    file: YamlFile
    queue: Queue
    address: Address
    blueprint: Blueprint
    prompt: str
    fixes: dict[str, Fix]
    cases: list[Visit]
    held_out: list[Visit]

    @property
    def scribes(self) -> list[Value]:
        return next(knob.values for knob in self.blueprint.space.knobs if knob.name == "model")


def talk_of(visit: Visit) -> bytes:
    """Equal for two cases that have the same transcript."""
    assert visit.transcript
    return wording(visit.transcript.text)


def load_gate_plan(path: Path, notify: Callable[[str], None]) -> GatePlan:
    file = read_queue_file(path)
    folder = file.path.parent
    with located_in(file):
        queue = _queue_in(file)
        visits = queue.visits.load()
        count = queue.gate.cases or (len(visits) if queue.visits.path else SHIPPED_CASES)
        if queue.gate.cases and count > len(visits):
            raise wrong(f"the panel has only {len(visits)}", "gate", "cases")
        context = queue.context(folder, visits, notify)
        blueprint = Blueprint(queue, context)
        check_judges(queue, blueprint.space)
        with under("gate", "prompt"):
            prompt = PROMPT.parse(queue.gate.prompt, context).setting
    seen = set(map(talk_of, visits[:count]))
    held_out = [visit for visit in visits[count:] if talk_of(visit) not in seen]
    fixes = load_fixes(queue.gate.fixes)
    return GatePlan(
        file, queue, address_of(file), blueprint, prompt, fixes, visits[:count], held_out
    )


def _queue_in(file: YamlFile) -> Queue:
    """With the scribes as its `model` knob, and no knob for the prompt, which the climb sets."""
    data = {key: value for key, value in file.data.items() if key not in _OF_THE_SEARCH}
    if data.get("harness"):
        cause = "the gate changes the scribe's prompt, which it cannot do in a harness"
        raise wrong(f"{cause}; declare the scribe under `models`, or use `run`", "harness")
    if not data.get("judges"):
        raise wrong("the gate needs a judge; name one of `models` under `judges`", "judges")
    data["knobs"] = data.get("knobs") or {}
    queue = Queue.model_validate(data, context={"folder": file.path.parent})
    if not queue.on_panel():
        raise wrong("the gate needs case sheets; use `visits: {source: panel}`", "visits")
    knobs = {name: values for name, values in queue.knobs.items() if name not in _PROMPT_KNOBS}
    knobs.setdefault("model", [alias for alias in queue.models if alias not in queue.reserved()])
    return queue.model_copy(update={"knobs": knobs})
