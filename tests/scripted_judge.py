"""A judge whose verdicts a test scripts: a reply function for `ScriptedServer`.

def verdict(claim):  # {"claim": 2, "section": "Plan", "text": "..."}
    return MISATTRIBUTED if "has gout" in claim["text"] else None

with ScriptedServer(scripted_judge(verdict, coverage=3)) as server: ...
"""

import json
from dataclasses import dataclass

SUPPORTED = {
    "evidence": [1],
    "reason": "",
    "support": "supported",
    "severity": None,
    "numeric": False,
    "misattributed": False,
}
MAJOR = {"support": "unmentioned", "severity": "major", "evidence": [], "reason": "never said"}
MINOR = {"support": "questionable", "severity": "minimal", "reason": "not borne out"}
MISATTRIBUTED = {"support": "contradicted", "severity": "moderate", "misattributed": True}


@dataclass(frozen=True)
class Asked:
    """The quoted lines of a request to a judge."""

    sentences: list[dict]
    instructions: list[dict]
    claims: list[dict]

    @property
    def note(self):
        return " ".join(claim["text"] for claim in self.claims)

    @property
    def transcript(self):
        return " ".join(sentence["text"] for sentence in self.sentences)


def is_for_judge(request):
    return request["messages"][-1]["content"].startswith("You audit a clinical note")


def asked(request):
    lines = request["messages"][-1]["content"].splitlines()
    return Asked(
        *(
            [json.loads(line) for line in lines if line.startswith(f'{{"{key}": ')]
            for key in ("sentence", "instruction", "claim")
        )
    )


def scripted_judge(verdict=lambda claim: None, garbage=lambda asked: False, **whole):
    """`verdict` gives what differs from SUPPORTED. `whole` replaces keys of the reply, each with a
    value or a function of `Asked`. By default an instruction is kept if the note has its words.
    """

    def reply(request):
        data = asked(request)
        if garbage(data):
            return "The note looks fine to me."
        answer = {
            "claims": [
                {"claim": claim["claim"], **SUPPORTED, **(verdict(claim) or {})}
                for claim in data.claims
            ],
            "omissions": [],
            "follow_ups": [
                {
                    "instruction": one["instruction"],
                    "spoken": True,
                    "kept": one["text"] in data.note,
                }
                for one in data.instructions
            ],
            "coverage": 4,
            "quality": 4,
        }
        return json.dumps(answer | {k: v(data) if callable(v) else v for k, v in whole.items()})

    return reply
