import pytest

from searcher.plan import load_plan
from tests.driving import Project, cli
from tests.scripted_server import ScriptedServer

HEAD = "visits: visits.csv\nmodels: {m: {model: hosted_vllm/scripted, api_base: 'URL'}}\n"
KNOBS = "knobs: {prompt: [thin, soap], scaffold: [direct, facts-first]}\n"
HARNESS = "harness: {command: [sh, -c, cat]}\n"

# What follows the two lines of HEAD, the line at fault, and words of the message.
BAD = [
    ("knobs:\n  promt: [thin]", 4, "knobs.promt: unknown knob; did you mean 'prompt'?"),
    ("knobs:\n  prompt:\n  - thin\n  - saop", 6, "knobs.prompt: 'saop' is not a shipped prompt"),
    ("knobs:\n  prompt:", 4, "knobs.prompt: list at least one value"),
    ("knobs:\n  prompt: [thin, Thin]", 4, "two values are named 'thin'"),
    ("knobs:\n  prompt: [Write a note]", 4, "a prompt of your own"),
    ("knobs:\n  prompt: [gone.txt]", 4, "gone.txt: cannot be read"),
    ("knobs:\n  prompt: [{name: a, text: ' '}]", 4, "is empty"),
    ("knobs:\n  prompt: [{name: a, fil: a.txt}]", 4, "did you mean 'file'?"),
    ("knobs:\n  prompt: {low: 0, high: 1}", 4, "not a range"),
    ("knobs:\n  model: [n]", 4, "knobs.model: 'n' is not a model"),
    ("knobs:\n  asr: [{folder: gone}]", 4, "knobs.asr"),
    ("knobs:\n  temperature: [0, 3]", 4, "knobs.temperature: expected a number from 0 to 2"),
    ("knobs:\n  temperature: [no]", 4, "expected a number"),
    ("knobs:\n  temperature: [nan]", 4, "expected a number"),
    ("knobs:\n  max_tokens: [1.5]", 4, "whole number"),
    ("knobs:\n  temperature: {low: 1, high: 0}", 4, "knobs.temperature.low: `low` must be below"),
    ("knobs:\n  temperature: {low: 0, high: 1, log: true}", 4, "above zero"),
    ("knobs:\n  prompt: [thin]\n  prompt: [soap]", 5, "'prompt' is repeated; it is also on line 4"),
    ("knobs:\n\tprompt: [thin]", 4, "indent with spaces"),
    ("knobs:\n  prompt: [thin, so", 5, "begun on line 4"),
    ("knobs:\xa0\n  prompt: [thin]", 4, "no-break spaces"),
    ("knobs: !include knobs.yaml", 3, "tags are not supported"),
    ("knobs: &k {prompt: *k}", 3, "no anchor"),
    ("knobs: " + "[" * 50 + "]" * 50, 3, "limit"),
    ("knobs: [prompt]", 3, "knobs: expected a mapping"),
    ("", 1, "'knobs' is required"),
    (KNOBS + "budg:", 4, "budg: unknown key; did you mean 'budget'?"),
    (KNOBS + "budget: {hours: 22:00}", 4, "budget.hours: expected a number"),
    (KNOBS + "name: a\x07", 4, "control character"),
    (KNOBS + 'name: "C:\\Users"', 4, "single quotes"),
    (KNOBS + "policy: plane", 4, "policy: 'plane' is not a policy; did you mean 'plain'?"),
    (KNOBS + "lookahead: 0", 4, "lookahead: expected"),
    (KNOBS + "objective: {rogue_l: 1}", 4, "objective.rogue_l: unknown metric; did you mean"),
    (KNOBS + "objective: {invented_terms: 1}", 4, "must be negative"),
    (KNOBS + "objective: {rouge_l: 0}", 4, "other than 0"),
    (KNOBS + "guardrails: {copied: {better: higher}}", 4, "lower is better"),
    (KNOBS + "database: sqlite+nothing:///a.db", 4, "database: expected a URL"),
    (KNOBS + "database: sqlite:///.", 4, "is a folder"),
    (KNOBS + "database: sqlite:///~nobody-here/a.db", 4, "not a usable path"),
    (KNOBS + "exclude: [{prompt: thin}]", 4, "exclude: this excludes the baseline"),
    (KNOBS + "exclude: [{top_p: 1}]", 4, "exclude.top_p: not declared"),
    (KNOBS + "queue:\n- {prompt: concise}", 5, "queue.prompt: 'concise' is not listed"),
    (KNOBS + "queue:\n- {prompt: {name: soap, text: Other.}}", 5, "differs"),
    (KNOBS + "queue:\n- {prompt: soap, scaffold: direct}", 5, "exactly one knob"),
    (KNOBS + "queue:\n- {prompt: soap, why: short, plain}", 5, "in quotes"),
    (KNOBS + "exclude: [{prompt: soap}]\nqueue: [{prompt: soap}]", 5, "could never run"),
    (KNOBS + "harness: {command: [no-such-program]}", 4, "harness.command: there is no program"),
    (KNOBS + "harness: {command: [sh, gone.sh]}", 4, "harness.command: there is no file"),
    (KNOBS + 'harness: {command: "sh \'a"}', 4, "harness.command: No closing quotation"),
    (KNOBS + "harness: {command: [sh], watch: '*.c'}", 4, "harness.watch: '*.c' matches no file"),
    (HARNESS + "knobs: {k: {min: 0, max: 1}}", 4, "knobs.k.min: unknown key"),
    (HARNESS + KNOBS + "guardrails: [harm]", 5, "say `better"),
]


@pytest.fixture(scope="module")
def server():
    with ScriptedServer(lambda request: "A note.") as server:
        yield server


@pytest.mark.parametrize(("text", "line", "words"), BAD, ids=[case[2] for case in BAD])
def test_a_bad_queue_is_refused_before_any_work(tmp_path, server, text, line, words):
    project = Project(tmp_path)
    project.queue.write_text(HEAD.replace("URL", server.url) + text)
    ran = project.cli("run")
    assert ran.code == 2
    assert f"queue.yaml, line {line}: " in ran.err
    assert words in ran.err
    assert not server.headers
    assert not project.database.exists()


def test_a_missing_table_is_reported_at_its_key(tmp_path):
    (tmp_path / "queue.yaml").write_text(HARNESS + KNOBS + "visits:\n  path: gone.csv")
    assert "line 4: visits.path: there is no file" in cli("check", cwd=tmp_path).err


def plan_of(folder, text):
    Project(folder).queue.write_text(HEAD.replace("URL", "http://127.0.0.1:1/v1") + text)
    return load_plan(folder, print)


def test_an_idea_may_spell_its_value_as_knobs_may(tmp_path):
    knobs = "knobs: {scaffold: [direct, facts-first], top_p: [1, 1e-1], max_tokens: [007, 9]}\n"
    plan = plan_of(tmp_path, knobs + "queue: [{scaffold: Facts_First}, {top_p: 0.10, why: no}]")
    space = plan.blueprint.space
    assert [(i.move.on(space.baseline), i.why) for i in plan.ideas] == [
        ((1, 0, 0), None),
        ((0, 1, 0), "no"),
    ]
    assert space.values(space.baseline)["max_tokens"].setting == 7


@pytest.mark.parametrize(
    ("typed", "guarded"),
    [
        ("", ["invented_terms"]),
        ("off", []),
        ("[copied]", ["copied", "invented_terms"]),
        ("{invented_terms: off, copied: {margin: 2}}", ["copied"]),
    ],
)
def test_guardrails_add_to_the_default_unless_turned_off(tmp_path, typed, guarded):
    goal = plan_of(tmp_path, f"{KNOBS}guardrails: {typed}").goal
    assert [rail.metric for rail in goal.guardrails] == guarded


def test_init_writes_a_valid_queue_and_never_overwrites(tmp_path):
    assert cli("init", tmp_path / "new").code == 0
    queue = tmp_path / "new" / "queue.yaml"
    assert load_plan(queue, print).ideas
    queue.write_text("mine")
    assert (cli("init", queue.parent).code, queue.read_text()) == (2, "mine")
