import shutil
import time
from contextlib import contextmanager

import pytest
import yaml
from playwright.sync_api import sync_playwright

from tests.driving import Project
from tests.nights_to_review import FULL, reviewed_night

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@contextmanager
def opened(project):
    with sync_playwright() as playwright:
        yield from _watched(playwright.chromium.launch(executable_path=CHROMIUM), project)


def _watched(browser, project):
    """The first page. Leaving it checks that nothing went wrong, or went elsewhere."""
    service, page, problems = project.spawn("serve", "--port", "0"), browser.new_page(), []
    try:
        url = next(word for line in service.stderr for word in line.split() if "http://" in word)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda r: r.url.startswith((url, "data:")) or problems.append(r.url))
        page.goto(url)
        yield page
        assert problems == []
    finally:
        page.close()
        service.terminate()
        service.communicate()


def test_from_the_verdict_to_a_claim_s_evidence_and_the_export(tmp_path):
    with opened(reviewed_night(tmp_path)) as page:
        assert "against the baseline on 5 audit visits" in page.inner_text("#verdict")
        assert page.eval_on_selector("img.chart", "image => image.naturalWidth") > 0
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the config").click()
        assert yaml.safe_load(download.value.path().read_text())["config"]["prompt"] == FULL
        page.click("#accepted tbody a")
        page.locator('a[href*="/visit?"]:visible').first.click()
        page.locator("a[data-evidence]", has_text="Takes aspirin").first.click()
        assert "I take aspirin every morning" in page.inner_text(".sentence.evidence")


def test_a_running_night_reaches_its_verdict_without_a_reload(tmp_path):
    held = "while os.path.exists('hold'): time.sleep(0.02)\nreturn int(config['k'])"
    project = Project(tmp_path, audit=4).with_harness(held, knobs={"k": [0, 1]})
    (tmp_path / "hold").touch()
    search = project.spawn("run")
    try:
        while not project.requests() and search.poll() is None:
            time.sleep(0.05)
        with opened(project) as page:
            assert page.is_visible("progress")
            (tmp_path / "hold").unlink()
            page.wait_for_selector("#verdict.improved")
    finally:
        search.kill()
        search.communicate()
