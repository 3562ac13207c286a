"""A scribe, a judge and a proposer behind one loopback server, and a queue that uses all three."""

import csv
import json
import random

from tests.driving import Project
from tests.scripted_judge import scripted_judge

MODELS = "pen", "judge", "muse"
PROPOSAL = "Name every drug that is taken."
MARK = "zqxmarked"
FACTS = "Dry cough.", "Fever.", "Headache.", "Takes aspirin.", "Takes metformin."
_judge = scripted_judge()


def answer(request):
    """The same for the same request. SOAP notes are fuller, and the proposal's fuller still."""
    asked = request["messages"][-1]["content"]
    if asked == "Say OK.":
        return "OK"
    if request["model"] == "judge":
        return _judge(request)
    if request["model"] == "muse":
        return json.dumps({"prompts": [PROPOSAL]})
    count = 5 if PROPOSAL in asked else 2 * ("SOAP" in asked) + random.Random(asked).randint(1, 2)
    return " ".join([*FACTS[:count], f"Lives in {MARK}."])


def clinic(folder, url, model=(), **sections):
    """`model` adds to each model's section."""
    project = Project(folder)
    with (project.folder / "visits.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "slice", "transcript", "note"])
        for slice, count in ("validation", 8), ("test", 4), ("audit", 5):
            for id in (f"{slice[0]}{number}" for number in range(count)):
                talk = (
                    f"Doctor: Hello, {id}.\nPatient: I live in {MARK}. I have a dry cough, a fever"
                    " and a headache. I take aspirin and metformin."
                )
                table.writerow([id, slice, talk, " ".join([*FACTS, MARK])])
    models = {
        name: {"model": f"hosted_vllm/{name}", "api_base": url, "concurrency": 4, **dict(model)}
        for name in MODELS
    }
    defaults = {
        "models": models,
        "judges": ["judge"],
        "proposer": {"model": "muse", "proposals": 1},
        "knobs": {"prompt": ["thin", "soap"]},
        "objective": {"term_recall": 1},
    }
    return project.edit(**defaults | sections)


def outcome(project):
    status = project.json("status")
    kept = "state evaluations verdict sentence config looks values set_aside unscored proposals"
    trials = [trial | {"at": None} for trial in project.json("trials")]
    return {key: status[key] for key in kept.split()}, trials
