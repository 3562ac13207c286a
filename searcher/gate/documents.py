"""The contents of the gate's output files."""

import json
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from engines.templates import Templates
from evaluators.rubric.scorecard import PASS_CRITERION, Criterion, Scorecard
from searcher.gate.climbing import Graded
from searcher.gate.figures import figures_of
from searcher.gate.plan import GatePlan
from searcher.gate.rounds import Round, prompt_with
from visits.keys import content_key
from visits.types import Visit

REPORT = "validation_report.json"
TEMPLATES = Templates(Path(__file__).parent / "templates")


def leaderboard_of(plan: GatePlan, graded: Sequence[Graded]) -> dict[str, Any]:
    """It holds no note's text. Unseen cases rank first, as a climb flatters its own case."""

    def rank(row: dict[str, Any]) -> list[float]:
        tallies = row["unseen_cases"]["final_prompt"], row["last_round"]
        return [-(tally[name] or 0) for name in ("passed", "overall") for tally in tallies]

    gate = plan.queue.gate
    rows = [figures_of([one], gate.pass_rate) for one in graded]
    return {
        "judges": plan.queue.judges,
        "pass_threshold": gate.pass_threshold,
        "pass_rate": gate.pass_rate,
        "rows": sorted(rows, key=rank),
    }


def documents_of(plan: GatePlan, graded: Sequence[Graded]) -> dict[str, str]:
    """By path within the output folder. Several scribes each get a folder of their own."""
    board = leaderboard_of(plan, graded)
    files = {
        "leaderboard.md": _markdown("leaderboard", **board),
        "summary.md": _markdown("summary", **board),
    }
    if len(graded) == 1:
        files |= _scribe_files(plan, graded[0])
    else:
        for one in graded:
            folder = f"scribes/{_file_name(one.scribe)}"
            files |= {f"{folder}/{name}": text for name, text in documents_of(plan, [one]).items()}
    return files | {REPORT: _json(_report(plan, graded, board["rows"], sorted([*files, REPORT])))}


def _scribe_files(plan: GatePlan, graded: Graded) -> dict[str, str]:
    files = {"scribe_prompt_final.md": prompt_with(plan.prompt, graded.final) + "\n"}
    for climb in graded.climbs:
        last, id = climb.last, climb.visit.id
        rounds = [{"round": n, **_round(one)} for n, one in enumerate(climb.rounds, 1)]
        files[f"scorecards/{id}.json"] = _json(
            _case(graded, climb.visit) | _round(last) | {"rounds": rounds}
        )
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", last.note or ""))])
        files[f"notes/{id}.md"] = _markdown("note", id=id, round=last, fence=fence)
    for case in graded.unseen:
        files[f"unseen/{case.visit.id}.json"] = _json(
            _case(graded, case.visit)
            | {"starting_prompt": _round(case.start), "final_prompt": _round(case.final)}
        )
    return files


def _case(graded: Graded, visit: Visit) -> dict[str, Any]:
    assert visit.sheet
    sheet = visit.sheet
    return {"id": visit.id, "case": sheet.id, "trap_type": sheet.trap_type, "scribe": graded.scribe}


def _round(played: Round) -> dict[str, Any]:
    card = played.card
    grades = card.document() if isinstance(card, Scorecard) else {"unscored": card.reason}
    fixes = [fix.name for fix in played.fixes]
    return {"passed": played.passed, **grades, "fixes": fixes, "note": played.note}


def _report(
    plan: GatePlan, graded: Sequence[Graded], rows: list[dict[str, Any]], files: list[str]
) -> dict[str, Any]:
    gate, models = plan.queue.gate, plan.queue.models
    figures = figures_of(graded, gate.pass_rate)
    last = figures["last_round"]
    return {
        "version": version("scribe-search"),
        "eval": "quality-gate",
        "parameters": {
            "panel_size": len(plan.cases),
            "scribe_model": ", ".join(models[one.scribe].model for one in graded),
            "judge_model": ", ".join(models[alias].model for alias in plan.queue.judges),
            "max_iterations": gate.rounds,
            "pass_threshold": gate.pass_threshold,
            "pass_rate_pct": gate.pass_rate,
        },
        "stages": _stages(plan, graded, last, rows),
        "panel": {
            "encounters": len(plan.cases),
            "pass_rate_pct": last["pass_rate_pct"],
            "avg_iterations": figures["mean_rounds"],
            "hallucinations_caught": figures["hallucinations_caught"],
            "unscored": last["cases"] - last["scored"],
        },
        "per_criterion_final_mean": last["means"],
        "unseen_cases": figures["unseen_cases"],
        "scribes": rows,
        "pass_threshold": gate.pass_threshold,
        "overall_passed": figures["passed"],
        "output_files": files,
    }


def _stages(
    plan: GatePlan, graded: Sequence[Graded], last: dict[str, Any], rows: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    def why(written: bool) -> str:
        ends = (climb.last for one in graded for climb in one.climbs)
        reasons = {
            end.card.reason
            for end in ends
            if not isinstance(end.card, Scorecard) and (end.note is not None) == written
        }
        return "".join(f"; {reason}" for reason in sorted(reasons))

    cases, written, scored = last["cases"], last["written"], last["scored"]
    passes = "; ".join(
        f"{row['scribe']} passed {row['last_round']['passed']} of {len(plan.cases)}" for row in rows
    )
    needed = f"{plan.queue.gate.pass_rate:g}% must pass"
    stages = (
        ("panel", True, f"cases: {len(plan.cases)}, and {len(plan.held_out)} held out"),
        ("scribe", written == cases, f"{written} of {cases} last notes written{why(False)}"),
        ("judge", 0 < scored == written, f"{scored} of {written} last notes scored{why(True)}"),
        ("climb", all(row["passed"] for row in rows), f"{passes}; {needed}"),
    )
    return [{"name": name, "passed": passed, "message": text} for name, passed, text in stages]


def _file_name(alias: str) -> str:
    """A digest keeps apart two aliases that a file system, or the tidying, would make one."""
    tidy = re.sub("[^a-z0-9_-]+", "-", alias.lower()).strip("-")[:60]
    return alias if tidy == alias != "" else f"{tidy or 'scribe'}.{content_key(alias)[:8]}"


def _json(document: object) -> str:
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def _markdown(template: str, **values: object) -> str:
    tools = {"text": _as_text, "number": _number, "criteria": list(Criterion)}
    return TEMPLATES.render(template, **values, **tools, least=PASS_CRITERION) + "\n"


def _as_text(text: str) -> str:
    """On one line, and with nothing that Markdown would act on."""
    return re.sub(r"[\\`*_\[\]<>|&#~!$@]|:(?=/)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))


def _number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"
