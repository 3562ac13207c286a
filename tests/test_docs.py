"""The examples and links of the README and the manual."""

import json
import os
import re
import shlex
import shutil
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import typer
from markdown_it import MarkdownIt

from cli.main import app
from knobs.export import Export
from knobs.fixes import load_fixes
from knobs.yaml_file import read_yaml
from searcher.plan import load_plan, load_queue
from tests.driving import Project, cli
from tests.scripted_judge import is_for_judge
from tests.scripted_referee import scripted_referee, with_judges
from tests.scripted_server import ScriptedServer
from visits.sources import read_visits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(*languages):
    return [
        Example(page.name, token.map[0] + 1, token.content)
        for page in PAGES
        for token in tokens(page)
        if token.type == "fence" and token.info in languages
    ]


def spans(page):
    return [(token, span) for token in tokens(page) for span in token.children or ()]


def commands():
    """The words of each command, with its optional parts, and whether it is in a block."""
    found = [(block, True) for block in blocks("sh", "console", "ini", "")]
    found += [
        (Example(page.name, token.map[0] + 1, span.content), False)
        for page in PAGES
        for token, span in spans(page)
        if span.type == "code_inline"
    ]
    for example, whole in found:
        for line in re.findall(
            r"(?:^|bin/|\$ )scribe-search +(.*)", example.text.replace("\\\n", ""), re.M
        ):
            line = re.split(r" [|>&;] | && ", re.sub(r"[][…]", "", line))[0]
            words = ["1" if word == "N" else word for word in shlex.split(line, comments=True)]
            if words:
                yield pytest.param(words, whole, id=f"{example} {shlex.join(words)}")


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[n + 1].content for n, one in enumerate(parsed) if one.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    broken = []
    for _, span in spans(page):
        link = span.attrGet("href") or span.attrGet("src")
        if link and not (url := urlsplit(link)).scheme:
            target = page.parent / unquote(url.path) if url.path else page
            if not target.exists() or (url.fragment and url.fragment not in anchors(target)):
                broken.append(link)
    assert not broken


def test_the_readme_lists_every_page():
    linked = {span.attrGet("href") for _, span in spans(PAGES[0])}
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= linked


def test_the_shipped_queue_is_the_one_that_init_writes():
    assert (ROOT / "queue.yaml").read_text() == (ROOT / "searcher/starter.yaml").read_text()


@pytest.fixture
def folder(tmp_path):
    """With the files that the examples name."""
    Project(tmp_path, 2, 1)
    for name in "prompts/mine.txt", "formulary.txt", "terms.txt", "scribe.py":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("furosemide\n")
    (tmp_path / "asr/parakeet").mkdir(parents=True)
    (tmp_path / "adapters/soap-v2").mkdir(parents=True)
    rows = []
    for visit in read_visits(tmp_path / "visits.csv"):
        (tmp_path / f"asr/parakeet/{visit.id}.txt").write_text(visit.transcript.text)
        (tmp_path / f"{visit.id}.wav").write_text(visit.id)
        row = {"id": visit.id, "slice": visit.slice, "note": visit.note, "audio": f"{visit.id}.wav"}
        rows.append(json.dumps(row | {"transcript": visit.transcript.text}))
    (tmp_path / "heard.jsonl").write_text("\n".join(rows))
    return tmp_path


@pytest.mark.parametrize("example", blocks("yaml"), ids=str)
def test_yaml_is_part_of_a_queue_an_export_or_a_fix_library(example, folder):
    path = folder / "example.yaml"
    if example.text.startswith("schema:"):
        path.write_text(example.text)
        assert Export(path).blueprint(read_visits("bundled")).space.knobs
        return
    if example.text.startswith("structure:"):
        path.write_text(example.text)
        assert load_fixes(path).keys() > load_fixes().keys()
        return
    # A block may use the anchors and models that those above it declare.
    above = [b for b in blocks("yaml") if b.page == example.page and b.line < example.line]
    earlier = "".join(f"above-{b.line}:\n{textwrap.indent(b.text, '  ')}" for b in above)
    path.write_text(earlier + example.text)
    sections = read_yaml(path).data
    parts = [sections.pop(f"above-{b.line}") for b in above]
    models = {
        name: {"model": f"hosted_vllm/{name}", "api_base": "http://models.invalid/v1"}
        for name in ("qwen", "gemma", "llama")
    }
    for part in *parts, sections:
        models |= part.get("models", {})
    queue = {"visits": "heard.jsonl", "knobs": {"prompt": ["thin", "soap"]}} | sections
    queue["models"] = models
    path.write_text(json.dumps(queue))
    if not load_queue(path).on_panel():
        path.write_text(json.dumps(queue | {"visits": "heard.jsonl"}))
        assert load_plan(path, print).blueprint.space.knobs


@pytest.mark.parametrize("example", blocks("json"), ids=str)
def test_json_is_well_formed(example):
    assert json.loads(example.text)


@pytest.mark.parametrize(("words", "whole"), list(commands()))
def test_a_command_parses(words, whole):
    command = typer.main.get_command(app)
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    for parameter in command.params:
        parameter.required &= whole  # A sentence may name a command without its arguments.
    if "--help" not in words:
        assert not command.make_context("scribe-search", list(words)).args


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """A finished search with a judge, and the files that the commands name."""
    referee = scripted_referee()

    def reply(request):
        if is_for_judge(request) or "\nNOTE A\n" in request["messages"][-1]["content"]:
            return referee(request)
        return "Dry cough. Takes aspirin." if "Way 7" in str(request) else "Dry cough."

    with ScriptedServer(reply) as server:
        project = with_judges(Project(tmp_path_factory.mktemp("night"), 3, 2, 2), server, "one")
        prompts = [{"name": f"way-{n}", "text": f"Way {n}."} for n in range(9)]
        project.edit(knobs={"prompt": prompts}, policy="plain").json("run")
        folder = project.folder
        for name in "best.yaml", "last-month.yaml":
            project.json("export", "--out", name)
        for name in "notes.csv", "ours.csv", "new-visits.csv":
            shutil.copy(folder / "visits.csv", folder / name)
        for name in "vendor-notes", "theirs":
            (folder / name).mkdir()
            for visit in read_visits(folder / "visits.csv"):
                (folder / name / f"{visit.id}.txt").write_text("Dry cough.")
        fresh = re.sub(r"\b([vta]\d)\b", r"later-\1", (folder / "visits.csv").read_text())
        (folder / "later.csv").write_text(fresh)
        yield folder


def runs_here(words, whole):
    """Not those that wait, or need a download, a panel, a server or data of the reader's."""
    lacking = r"://|\b[A-Z]{3,}\b|data/|labels\.csv|--queue"
    elsewhere = {"serve", "stop", "init", "fetch", "panel", "gate", "ceiling"}
    return whole and words[0] not in elsewhere and not re.search(lacking, " ".join(words))


RUNNABLE = {shlex.join(one.values[0]) for one in commands() if runs_here(*one.values)}


@pytest.mark.parametrize("line", sorted(RUNNABLE))
def test_a_command_runs_on_a_finished_search(line, night, tmp_path):
    ran = cli(*shlex.split(line), cwd=shutil.copytree(night, tmp_path / "night"))
    assert ran.code == 0, ran.err
    assert ran.out or ran.err


OWN_TEST = "extending.md", "harness.md"


@pytest.mark.parametrize(
    "example", [b for b in blocks("python") if b.page not in OWN_TEST], ids=str
)
def test_python_runs_beside_a_finished_search(example, night, tmp_path, monkeypatch):
    code = compile(example.text, str(example), "exec")
    if "from trl import" in example.text or "://" in example.text:
        pytest.skip("it compiles; running it needs a GPU or the reader's server")
    monkeypatch.chdir(shutil.copytree(night, tmp_path / "night"))
    exec(code, {"transcript": "Patient: I have a dry cough."})


def test_the_harness_example_serves_a_search(folder):
    (queue,), (program,) = (
        [b.text for b in blocks(language) if b.page == "harness.md"]
        for language in ("yaml", "python")
    )
    (folder / "queue.yaml").write_text(queue + "policy: plain\n")
    (folder / "scribe.py").write_text(
        "def write_note(transcript, style, chunks):\n"
        "    return 'Dry cough.' + ' Takes aspirin.' * (style == 'full')\n" + program
    )
    assert cli("run", "--json", cwd=folder).json()["config"]["style"] == "full"


def test_the_guide_to_extending_adds_a_metric_a_knob_and_a_source(tmp_path):
    fork = tmp_path / "fork"
    for package in ROOT.glob("*/__init__.py"):
        shutil.copytree(package.parent, fork / package.parent.name)

    def add(path, old, new):
        text = (fork / path).read_text()
        assert old in text
        (fork / path).write_text(text.replace(old, new, 1))

    files = "evaluators/length.py", "knobs/kinds/language.py", "visits/datasets/folders.py"
    examples = [b for b in blocks("python") if b.page == "extending.md"]
    for name, example in zip(files, examples, strict=True):
        (fork / name).write_text(example.text)
    for path, module, name, before, entry in (
        ("evaluators/registry.py", "evaluators.length", "Length", "Rouge,", "Length,"),
        ("knobs/registry.py", "knobs.kinds.language", "LANGUAGE", "**", "'language': LANGUAGE,"),
        ("visits/sources.py", "visits.datasets", "folders", '"aci-bench":', "'own': folders,"),
    ):
        add(path, "\nfrom ", f"\nfrom {module} import {name}\nfrom ")
        add(path, f"    {before}", f"    {entry} {before}")
    add("knobs/builtin.py", "(values, transcript.text", "(values, values['language'].setting")

    def reply(request):
        return "Toux." if "Write in French." in str(request) else "A dry cough."

    with ScriptedServer(reply) as server:
        project = Project(tmp_path / "search").with_server(
            server,
            visits={"source": "own", "path": "own"},
            knobs={"language": ["english", "french"]},
            objective={"words": -1},
            policy="plain",
        )
        for slice in "validation", "test", "audit":
            (project.folder / "own" / slice).mkdir(parents=True)
            (project.folder / "own" / slice / f"{slice}.txt").write_text(f"A cough, {slice}.")
        running = project.spawn("run", "--json", env=os.environ | {"PYTHONPATH": str(fork)})
        out, err = running.communicate()
    assert running.returncode == 0, err
    assert json.loads(out)["config"] == {"language": "french"}
