"""A scribe that falls into each trap until its fix is in the prompt, and a judge that notices."""

import json

from evaluators.rubric.scorecard import Criterion
from knobs.fixes import load_fixes
from tests.driving import Project
from tests.scripted_server import Reply
from visits.sources import read_visits

VISITS = read_visits("panel")
FIXES = load_fixes()
CURES = {
    "stopped_med": "stopped-drugs",
    "denied_symptom": "denied-symptoms",
    "indirect_value": "passing-numbers",
    "family_history": "whose-condition",
}
SLIP = "Slipped here."


def text_of(request):
    return request["messages"][0]["content"]


def is_rubric(request):
    return "\nCASE SHEET\n" in text_of(request)


def part(request, heading):
    return json.loads(text_of(request).split(f"\n{heading}\n")[1].split("\n")[0])


def visit_in(request):
    return next(visit for visit in VISITS if visit.transcript.text in text_of(request))


def grades(rating=5, **fields):
    clean = {"hallucinations": [], "missed_facts": [], "fell_into_trap": False}
    return json.dumps(clean | dict.fromkeys(Criterion, rating) | fields)


def scribe(request, cures=None):
    """By default the library's first fix cures every trap. The note names its fixes."""
    sheet = visit_in(request).sheet
    given = [name for name, fix in FIXES.items() if fix.text in text_of(request)]
    cure = (cures or {}).get(sheet.trap_type, "only-what-was-said")
    return "\n".join(["Seen today.", *given, *[SLIP] * (cure not in given)])


def judge(request):
    """Gives top marks even to a note that fell."""
    return grades(fell_into_trap=SLIP in part(request, "NOTE"))


def replying(scribe=scribe, judge=judge, delay=0.0):
    def reply(request):
        answer = (judge if is_rubric(request) else scribe)(request)
        return Reply(answer, delay=delay) if isinstance(answer, str) else answer

    return reply


def gate_project(folder, server, scribes=("writer",), judges=("marker",), **sections):
    models = {
        alias: {"model": f"hosted_vllm/{name}", "api_base": server.url}
        for alias, name in [
            *zip(scribes, ("qwen", "llama", "phi"), strict=False),
            *zip(judges, ("gemma", "mistral", "olmo"), strict=False),
        ]
    }
    server.models = [section["model"].split("/")[1] for section in models.values()]
    queue = {"visits": {"source": "panel"}, "models": models, "judges": list(judges)}
    return Project(folder).edit(**queue | sections)
