"""The built wheel, in an environment that holds only its base dependencies."""

import ast
import json
import re
import shlex
import subprocess
import sys
import tomllib
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import httpx
import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.driving import Project
from tests.scripted_server import ScriptedServer

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
BASE, EXTRAS = PYPROJECT["project"]["dependencies"], PYPROJECT["project"]["optional-dependencies"]
del EXTRAS["vllm"]  # A program that we start and never import, with pins of its own.
FOR_USERS = [extra for extra in EXTRAS if not extra.startswith("dev")]
READ_AS_DATA = {"drug-named-entity-recognition", "simple-icd-10-cm"}


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def pulled_in(requirements):
    """The distributions that installing these brings."""
    found, waiting = set(), [Requirement(line) for line in requirements]
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        for extra in {"", *wanted.extras} - {extra for seen, extra in found if seen == name}:
            found.add((name, extra))
            below = map(Requirement, metadata.requires(name) or ())
            waiting += [r for r in below if not r.marker or r.marker.evaluate({"extra": extra})]
    return {name for name, _ in found}


def imported_by(folders):
    modules = set()
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    tops = {module.partition(".")[0] for module in modules} - {*sys.stdlib_module_names, *PACKAGES}
    owners = metadata.packages_distributions()
    return {canonicalize_name(owners.get(top, [top])[0]) for top in tops}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("dist"))
    (built,) = WheelBuilder(str(ROOT)).build(directory=folder, versions=["standard"])
    return Path(built)


@pytest.fixture(scope="module")
def program(wheel, tmp_path_factory):
    """The installed command. Its dependencies are links to ours, so nothing is downloaded."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=True)
    (site,) = home.glob("lib/*/site-packages")
    for found in map(metadata.distribution, pulled_in(BASE)):
        for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(found.locate_file(top))
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python", "install", "--quiet"]
    subprocess.run([*pip, "--no-index", "--no-deps", "--no-compile", wheel], check=True)
    return home / "bin" / "scribe-search"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A user's folder, with packages of their own that are named like ours."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    for name in PACKAGES:
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('this is not ours')")
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path, 2, 1)


def output(*words, status=0):
    ran = subprocess.run(words, capture_output=True, text=True)
    assert ran.returncode == status, ran.stderr
    return ran.stderr if status else ran.stdout


def test_the_wheel_holds_the_packages_files_and_no_others(wheel):
    listing = ["git", "-C", ROOT, "ls-files", "--cached", "--others", "--exclude-standard"]
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert shipped == set(output(*listing, *PACKAGES).splitlines())
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(PACKAGES)


def test_what_is_declared_is_what_the_source_imports():
    optional = names(line for extra in FOR_USERS for line in EXTRAS[extra])
    imported = imported_by(PACKAGES)
    assert imported - optional == names(BASE) - READ_AS_DATA
    assert not pulled_in(BASE) & optional


def test_tests_and_benchmarks_import_only_what_is_declared():
    own = names(path.stem for path in ROOT.glob("benchmarks/[!_]*.py")) | {"benchmarks", "tests"}
    brought = pulled_in(BASE + EXTRAS["dev"]).union(*map(names, EXTRAS.values()))
    assert imported_by(["benchmarks", "tests"]) - own <= brought


def test_every_dependency_has_a_plain_pin():
    pins = (ROOT / "constraints.txt").read_text().splitlines()
    assert [pin for pin in pins if not re.fullmatch(r"[\w.-]+==[\w.]+", pin)] == []
    assert names(BASE).union(*map(names, EXTRAS.values())) <= names(pins)


def test_a_first_day_needs_only_the_wheel_and_its_base_dependencies(program, project):
    output(program, "init")
    starter = yaml.safe_load(project.queue.read_text())
    with ScriptedServer(lambda request: "Dry cough.") as server:
        starter["visits"]["limit"] = 1
        starter["models"] = {"smol": {"model": "hosted_vllm/scripted", "api_base": server.url}}
        project.edit(**starter)
        status = json.loads(output(program, "run", "--json"))
    assert status["evaluations"] > 0
    assert json.loads(output(program, "export", "--json"))["config"] == status["config"]

    scores = json.loads(output(program, "score", "notes", "visits.csv", "visits.csv", "--json"))
    assert scores["metrics"]["rouge_l"] == scores["metrics"]["term_recall"] == 100

    serve = [program, "serve", "--port", "0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as serving:
        try:
            url = next(m[0] for line in serving.stderr if (m := re.search(r"http://\S+", line)))
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                assert client.get("/api/status").json()["config"] == status["config"]
                page = client.get("/").raise_for_status().text
                assert starter["name"] in page
                for asset in re.findall(r'<(?:link|script)[^>]* (?:href|src)="(/[^"]+)', page):
                    assert client.get(asset).raise_for_status().content
        finally:
            serving.terminate()


@pytest.mark.parametrize("extra", FOR_USERS)
def test_a_missing_extra_gives_the_command_for_this_install(program, wheel, project, extra):
    with ScriptedServer(lambda request: "") as server:
        address = httpx.URL(server.url).netloc.decode()
        sections = {
            "postgres": {"database": f"postgresql://{address}/nights"},
            "ray": {"ray": {"address": address}},
            "torch": {"objective": "bertscore"},
        }
        project.with_harness("return 1", knobs={"k": ["a", "b"]}, **sections[extra])
        message = output(program, "run", status=2)
    command = shlex.split(message.rpartition("run: ")[2])
    assert command[-2:] == [str(program.with_name("python")), f"{wheel}[{extra}]"]
