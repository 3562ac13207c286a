import base64
import re
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from searcher.store.sqlite import Sqlite
from tests.driving import Project
from tests.nights_to_review import FULL, WHY, client_of, night_to_review, reviewed_night, ticket


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return reviewed_night(tmp_path_factory.mktemp("night"))


def soup_of(html):
    soup = BeautifulSoup(html, "html.parser")
    assert not soup.select("[onerror]") and not soup.select('a[href="b"]')
    return soup


def text_of(part):
    return " ".join(part.get_text().split())


def test_the_night_leads_with_the_audit_s_verdict(project):
    status, page = project.json("status"), soup_of(client_of(project).get("/").text)
    assert status["sentence"] in text_of(page.find(id="verdict"))
    assert f"prompt base {FULL}" in " ".join(page.find(id="changes").stripped_strings)
    assert "scribe" in text_of(page.find(id="costs"))
    assert "is unharmed" in text_of(page.find(id="doubts"))
    assert not page.select("[data-live]")


def test_the_forest_plot_has_every_value_as_text(project):
    page = soup_of(client_of(project).get("/knobs").text)
    svg = ElementTree.fromstring(base64.b64decode(page.select_one("img")["src"].split(",")[1]))
    labels = [text for text in svg.itertext() if text.startswith("prompt = ")]
    assert [label.split()[2] for label in labels] == ["lucky", "terse", "full", "fluent"]
    assert re.findall(r"prompt = \w+", text_of(page.find(id="regressed"))) == ["prompt = lucky"]


def test_pages_before_any_search_say_so(tmp_path):
    client = client_of(Project(tmp_path).with_harness("return 1", knobs={"k": ["a", "b"]}))
    for path in "/", "/knobs", "/searches":
        assert " yet" in text_of(soup_of(client.get(path).text).select_one(".empty"))


def test_earlier_searches_are_listed_and_can_be_opened(tmp_path):
    project = Project(tmp_path).with_harness("return int(config['k'])", knobs={"k": [0, 1]})
    project.json("run")
    project.edit(objective={"score": -1}).json("run")
    client = client_of(project)
    found = client.get("/api/searches").json()
    assert [(one["id"], one["verdict"]) for one in found] == [(2, "unchanged"), (1, "unaudited")]
    earlier = soup_of(client.get("/searches").text).select("tbody a")[1]["href"]
    assert "took its place" in text_of(soup_of(client.get(earlier).text).find(id="verdict"))


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_the_report_holds_the_whole_log_as_text_and_no_visit_unasked(project, format):
    def report(*options):
        text = project.cli("report", "--format", format, *options).out
        return soup_of(text if format == "html" else MarkdownIt().enable("table").render(text))

    page = report()
    assert all(trial["sentence"] in text_of(page) for trial in project.json("trials"))
    assert WHY in [text_of(cell) for cell in page.select("td")]
    assert "What this night cannot claim" in text_of(page) and "ticket" not in text_of(page)
    assert all(
        url.startswith("data:")
        for tag in page.select("[src], [href]")
        for url in [tag.get("src") or tag["href"]]
    )
    full = text_of(report("--with-text"))
    assert ticket("v1") in full and ticket("a1") not in full


def test_the_report_never_overwrites_the_log(project):
    assert project.cli("report", "--out", "trials.db").code == 2


def test_the_judges_findings_stand_beside_their_caveat(tmp_path):
    with night_to_review(tmp_path) as (project, _):
        caveat = project.json("judges", "--limit", "1")["injected"]["caveat"]
    shown = text_of(soup_of(client_of(project).get("/").text).find(id="judges"))
    assert caveat in shown and "Alpha, all judges" in shown


@pytest.mark.parametrize("path", ["/", "/knobs", "/trials", "/trials/1", "/searches", "report"])
def test_each_page_and_the_report_read_one_snapshot(project, monkeypatch, path):
    snapshots, begin = [], Sqlite.begin_reading
    monkeypatch.setattr(Sqlite, "begin_reading", lambda *given: snapshots.append(begin(*given)))
    if path == "report":
        assert project.cli("report", "--with-text").code == 0
    else:
        assert client_of(project).get(path).status_code == 200
    assert len(snapshots) == 1
