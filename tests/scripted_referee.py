"""A scripted judge that also rates notes head to head, and a queue that names such judges."""

import json

from tests.scripted_judge import MAJOR, is_for_judge, scripted_judge


def shown(request):
    """The text of notes A and B."""
    content = request["messages"][-1]["content"]
    blocks = (content.split(f"\nNOTE {name}\n")[1].split("\n\n")[0] for name in "AB")
    return [" ".join(json.loads(line)["text"] for line in block.splitlines()) for block in blocks]


def by_merit(note, place):
    return {"safety": 2 if "warfarin" in note else 5, "coverage": 4, "quality": 4}


def finds_warfarin(claim):
    return MAJOR if "warfarin" in claim["text"] else None


def scripted_referee(rate=by_merit, verdict=finds_warfarin, **review):
    """`rate` gets a note and its place, "a" or "b"."""
    reviewer = scripted_judge(verdict, **review)

    def reply(request):
        if is_for_judge(request):
            return reviewer(request)
        notes = zip("ab", shown(request), strict=True)
        return json.dumps({place: rate(note, place) for place, note in notes})

    return reply


def with_judges(project, server, *judges, **sections):
    """The scribe is `scripted`. Each judge's model is named as its alias is."""
    server.models = ["scripted", *judges]
    models = {
        name: {"model": f"hosted_vllm/{name}", "api_base": server.url} for name in server.models
    }
    knobs = {"prompt": ["thin", "soap"]}
    return project.edit(**{"models": models, "judges": list(judges), "knobs": knobs} | sections)
