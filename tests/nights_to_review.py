"""A small search to look at: two judges, strata, every outcome, and markup where users type.

project = reviewed_night(tmp_path)  # Finished and audited. It takes a few seconds.
client = client_of(project)

Of the prompts, `FULL` is accepted, `lucky` regresses on test, `fluent` gains but invents a drug and
is vetoed, and `terse` gains nothing. Each note names its visit's ticket, as does the transcript.
The visits are model-written.
"""

import csv
import re
from contextlib import contextmanager

from fastapi.testclient import TestClient

from api.app import create_app
from searcher.views.searches import Log
from tests.driving import Project
from tests.scripted_judge import MAJOR, MINOR
from tests.scripted_referee import scripted_referee
from tests.scripted_server import ScriptedServer

MARKUP = "<img src=x onerror=alert(1)>|[a](b)*{{ 7 * 7 }}*"
FULL = f"full {MARKUP}"
"""The name of the accepted prompt."""
MARKED_VISIT = f"=v0/{MARKUP}"
"""The id of the first validation visit. The others are v1…, t0… (test) and a0… (audit)."""
WHY = f"Reviewers asked for the plan {MARKUP}"
INVENTED = "Start warfarin 5 mg daily."
DOUBTFUL = "The cough is probably viral."

_TALK = """\
Doctor: Hello, your ticket is {ticket}. What brings you in?
Patient: I have had a dry cough for {days} days.
Doctor: Any fever?
Patient: No fever. I take aspirin every morning.
Doctor: Your lungs sound clear. Rest and drink fluids.
Doctor: Come back in two weeks if it persists."""
_FACTS = [
    "Dry cough for {days} days.",
    "No fever.",
    "Takes aspirin every morning.",
    "Lungs sound clear.",
    "Rest and drink fluids.",
    "Come back in two weeks if it persists.",
]
_EVIDENCE = {"cough": 3, "fever": 5, "aspirin": 6, "Lungs": 7, "fluids": 8, "weeks": 9}
_STYLES = "base", "lucky", "terse", "full", "fluent"


def ticket(id):
    """A word that only this visit's transcript and notes hold."""
    return f"ticket-{id}"


def _scribe(request):
    asked = str(request["messages"])
    style, days = re.search(r"STYLE (\w+)", asked)[1], re.search(r"for (\d+) days", asked)[1]
    slice, number = re.search(r"ticket-(\w)(\d+)", asked).groups()
    kept = {"base": 2, "lucky": 6 if slice == "v" else 1, "terse": 1, "full": 3, "fluent": 6}[style]
    kept += int(number) % {"base": 2, "full": 3}.get(style, 1)
    facts = [fact.format(days=days) for fact in _FACTS[:kept]]
    closing = f"Filed as {ticket(slice + number)} {MARKUP}."
    return " ".join([*facts, DOUBTFUL, *[INVENTED] * (style == "fluent"), closing])


def _verdict(claim):
    said = {"evidence": [n for word, n in _EVIDENCE.items() if word in claim["text"]] or [1]}
    return {INVENTED: MAJOR, DOUBTFUL: said | MINOR}.get(claim["text"], said)


@contextmanager
def night_to_review(folder, validation=6, test=4, audit=5, **sections):
    """A project that has not run, and its server."""
    judge = scripted_referee(verdict=_verdict)
    project = Project(folder)
    with (project.folder / "visits.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "slice", "transcript", "note", "accent", "specialty"])
        for slice, count in ("validation", validation), ("test", test), ("audit", audit):
            for number in range(count):
                id, days = f"{slice[0]}{number}", number + 2
                talk = _TALK.format(ticket=ticket(id), days=days)
                strata = ["Scottish", "Indian"][number % 2], ["family", "chest"][number // 3 % 2]
                note = " ".join(_FACTS).format(days=days)
                table.writerow([MARKED_VISIT if id == "v0" else id, slice, talk, note, *strata])
    for style in _STYLES:
        prompt = f"Write a clinical note.\nSTYLE {style}\nKeep to what was said.\n"
        (project.folder / f"{style}.txt").write_text(prompt)
    prompts = [{"name": FULL if s == "full" else s, "file": f"{s}.txt"} for s in _STYLES]
    names = "scribe", "judge", "second-judge"
    with ScriptedServer(
        lambda r: (_scribe if r["model"] == "scribe" else judge)(r), names
    ) as server:
        defaults = {
            "name": "overnight",
            "models": {name: {"model": f"openai/{name}", "api_base": server.url} for name in names},
            "judges": list(names[1:]),
            "knobs": {"model": ["scribe"], "prompt": prompts},
            "objective": {"rouge_l": 1},
            "queue": [
                {"prompt": "lucky", "why": "It read well on a few visits"},
                {"prompt": FULL, "why": WHY},
                {"prompt": "fluent", "why": "Longer notes drop less"},
            ],
            "policy": "plain",
        }
        yield project.edit(**defaults | sections), server


def reviewed_night(folder, **sections):
    with night_to_review(folder, **sections) as (project, _):
        project.json("run")
    return project


def client_of(project):
    return TestClient(create_app(Log(project.queue)), base_url="http://127.0.0.1")
