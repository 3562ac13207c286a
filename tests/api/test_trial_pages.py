import json
import re
from html import unescape
from urllib.parse import urlencode

import pytest
from markupsafe import escape

from api.pages import trials as trial_pages
from tests.driving import Project
from tests.nights_to_review import (
    INVENTED,
    MARKED_VISIT,
    MARKUP,
    client_of,
    reviewed_night,
)
from tests.scripted_server import ScriptedServer


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return client_of(reviewed_night(tmp_path_factory.mktemp("night")))


def read(client, path):
    response = client.get(path)
    assert response.status_code == 200, response.text
    return response.text


def links(html):
    main = html.partition("<main>")[2]
    return [unescape(href).partition("#")[0] for href in re.findall(r'href="(/[^"]*)"', main)]


def listed(html):
    return [int(n) for n in re.findall(r'<th scope="row"><a href="/trials/(\d+)', html)]


def pointers(html, kind):
    """The text of each link of a kind, and that of the sentences that it points at."""

    def plain(markup):
        return unescape(re.sub(r"<b>.*?</b> |<[^>]+>", "", markup)).strip()

    sentences = dict(re.findall(r'<li class="sentence[^>]*id="([^"]+)">(.*?)</li>', html))
    found = re.findall(rf'<a class="{kind}[^>]*data-evidence="([^"]*)"[^>]*>(.*?)</a>', html)
    return {plain(text): [plain(sentences[id]) for id in ids.split()] for ids, text in found}


def test_the_next_page_keeps_the_filter_and_the_order(client, monkeypatch):
    monkeypatch.setattr(trial_pages, "PAGE_SIZE", 2)
    first = read(client, "/trials?outcome=rejected&reason=&knob=&sort=validation&descending=1")
    following = next(link for link in links(first) if "page=2" in link)
    assert (listed(first), listed(read(client, following))) == ([1, 3], [4])
    assert listed(read(client, f"/trials?page={10**30}")) == [3, 4]
    assert "No trial matches" in read(client, "/trials?text=nowhere")


def test_every_link_answers_keeps_the_search_and_leaves_markup_as_text(client):
    waiting = ["/trials?search=1&" + urlencode({"text": f'">{MARKUP}'}), "/trials/3?search=1"]
    seen = set(waiting)
    while waiting:
        html = read(client, waiting.pop())
        assert "<img" not in html
        assert all("search=1" in link for link in links(html))
        new = {link for link in links(html) if not re.search("metric=|sort=", link)} - seen
        waiting += new
        seen |= new
    visit = "/trials/2/visit?" + urlencode({"search": 1, "id": MARKED_VISIT})
    assert {visit, "/audit/1/visit?search=1&id=a0"} <= seen
    assert f"Visit {escape(MARKED_VISIT)}" in read(client, visit)


def test_a_vetoed_trial_shows_its_diff_and_colours_harm_by_the_metric(client):
    html = read(client, "/trials/3?metric=invented_terms")
    assert "STYLE <del>full</del>" in html and "STYLE <ins>fluent</ins>" in html
    for section in "guardrails", "moved", "strata":
        part = html.partition(f'id="{section}"')[2].partition("</section>")[0]
        assert 'class="difference bad">+2.00' in part and "difference good" not in part


def test_a_claim_leads_to_its_evidence_and_names_its_severity(client):
    html = read(client, "/trials/3/visit?id=v1")
    claims = pointers(html, "claim")
    assert claims["Takes aspirin every morning."] == ["I take aspirin every morning."]
    assert pointers(html, "claim major") == {INVENTED: []}
    assert '</a><span class="flag major">major</span>' in html
    assert "<ins>Rest and drink fluids.</ins>" in html and "Reference note" in html


@pytest.mark.parametrize(
    "path",
    [
        "/trials/99",
        f"/trials/{10**30}/visit?id=v1",
        "/trials/3/visit?id=a0",
        "/trials/3/visit?id=%00",
        "/trials/4/visit?id=t0",
        "/trials/3?metric=other",
        "/trials?search=9",
        "/audit/9/visit?id=a0",
        "/ceiling/visit",
    ],
)
def test_what_is_not_there_is_explained(client, path):
    response = client.get(path)
    assert (response.status_code, "Nothing to show" in response.text) == (404, True)


def test_a_harness_of_numbers_and_its_failures_read_sensibly(tmp_path):
    behaviour = "return {'error': 'out of memory'} if (config['k'], visit) == ('b', 'v2') else 7"
    project = Project(tmp_path).with_harness(behaviour, knobs={"k": ["a", "b"]}, policy="plain")
    client = client_of(project)
    assert "No trials yet" in read(client, "/trials")
    project.json("run")
    assert [visit["id"] for visit in project.json("show", 1)["moved"]] == ["v2"]
    assert "/trials/1/visit?id=v2" in links(read(client, "/trials/1"))
    html = read(client, "/trials/1/visit?id=v2")
    assert "It failed: " in html and "returned no note" in html and "7.00" in html
    assert "No audit" in read(client, "/audit")


def test_a_citation_leads_to_what_was_heard_and_the_ceiling_shows_each_note(tmp_path):
    def scribe(request):
        drug = "aspirin" if "aspirin" in request["messages"][-1]["content"] else "nothing"
        return f"Takes {drug} [2-3]. Dry cough [40]."

    project = Project(tmp_path, validation=2, test=2)
    (tmp_path / "deaf").mkdir()
    for id in "v0", "v1", "t0", "t1":
        talk = f"Doctor: Hello. It is {id}.\nPatient: I have a dry cough, and take nothing."
        (tmp_path / "deaf" / f"{id}.txt").write_text(talk)
    with ScriptedServer(scribe) as server:
        knobs = {"asr": [{"folder": "deaf"}], "prompt": ["thin", "soap"]}
        project.with_server(server, knobs=knobs, policy="plain").json("run")
    client = client_of(project)
    html = read(client, "/trials/1/visit?id=v0")
    assert pointers(html, "citation") == {
        "[2-3]": ["It is v0.", "I have a dry cough, and take nothing."],
        "[40]": [],
    }
    assert "take <mark>nothing</mark>" in html
    html = read(client, "/ceiling/visit?id=v1")
    assert (html.count("<del>aspirin</del>"), html.count("<ins>nothing</ins>")) == (1, 2)
    assert "objective <span" not in html


def test_audit_text_is_hidden_in_every_search_until_it_is_revealed(tmp_path, database_url):
    behaviour = """
    note = "Start warfarin for " + request["visit"]["transcript"].split()[-1]
    return {"metrics": {"score": len(config["k"])}, "note": note, "transcript": note + " heard"}
    """
    project = Project(tmp_path).with_harness(
        behaviour, knobs={"k": ["a", "bb"]}, policy="plain", guardrails="off", database=database_url
    )

    def write(name, visits):
        rows = (
            {"id": id, "transcript": f"Doctor: Hello, {word}", "note": word}
            | ({"slice": slice} if slice else {})
            for id, slice, word in visits
        )
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        return {"source": "table", "path": name}

    usual = [(f"{s[0]}{n}", s, f"open{s}{n}") for s in ("validation", "test") for n in range(2)]
    audit = [(f"a{n}", "audit", f"secret{n}") for n in range(2)]
    project.edit(visits=write("first.jsonl", usual + audit)).json("run")
    write("fresh.jsonl", [(f"f{n}", None, f"secretfresh{n}") for n in range(2)])
    project.json("audit", "fresh.jsonl")
    # Another search validates on the same talks, under other ids and in other letter case.
    twins = [("x", "validation", "SECRET0"), ("y", "validation", "SECRETFRESH0")]
    project.edit(name="other", visits=write("second.jsonl", usual + twins)).json("run")
    client = client_of(project)

    def shown():
        paths = "/audit/1/visit?id=a0&search=1", "/audit/2/visit?id=f0&search=1"
        paths += "/trials/1/visit?id=x", "/trials/1/visit?id=y"
        texts = [read(client, path) for path in paths] + [project.cli("show", 1, "--notes").out]
        return ["secret" in text.lower() for text in texts]

    assert shown() == [False] * 5
    assert "openvalidation0" in read(client, "/trials/1/visit?id=v0")
    project.edit(name=None, visits={"source": "table", "path": "first.jsonl"})
    project.json("audit", "--reveal")
    project.edit(name="other", visits={"source": "table", "path": "second.jsonl"})
    assert shown() == [True] * 5
