"""The page in Chromium, served by the demo and by a lone filter."""

import json
import random
import re

import msgspec
import pytest
from playwright.sync_api import Error, expect, sync_playwright

from hushfilter.commands.topics import create_topics
from hushfilter.commands.trial import make_trial
from hushfilter.learning import synthetic
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.reports import Campaign, Campaigns, Signature
from hushfilter.schemas.topics import Topic
from hushfilter.streams.clusters import open_admin
from tests.deploy.stack import environment
from tests.needs import program
from tests.processes import Agents, eventually, run

pytestmark = pytest.mark.xdist_group("page")

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
expect.set_options(timeout=60_000)


def printed(agent, pattern):
    """Waits for it."""

    def found():
        assert agent.process.poll() is None, agent.output
        return re.search(pattern, agent.output)

    return eventually(found)[1]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test if the page throws, or asks anything of another host."""
    page, errors, addresses = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    page.close()
    assert errors == []
    assert all(re.match(r"http://(\S+@)?127\.0\.0\.1:\d+/", address) for address in addresses)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Agents(tmp_path_factory.mktemp("demo")) as agents:
        scratch = tmp_path_factory.mktemp("scratch")
        agent = agents.start("demo", "--serve", "--carriers", 3, "--port", 0, env=environment({"TMPDIR": str(scratch)}))
        yield printed(agent, r"go on at (\S+)")
        assert agent.stop() == 0, agent.output
        assert list(scratch.iterdir()) == []


def check(page, text):
    page.get_by_label("Message").fill(text)
    page.get_by_role("button", name="Check").click()
    return page.locator("#try .body")


def test_the_aggregator_shows_members_and_rounds_that_go_on(page, demo):
    page.goto(demo)
    expect(page.locator("#members td:first-child")).to_have_text(["carrier-1", "carrier-2", "carrier-3"])
    # The script has three rounds, so a fourth comes from the traffic that follows it.
    expect(page.locator("#recent .pill").nth(3)).to_have_text("pooled")
    expect(page.locator("#try")).to_be_hidden()
    assert len(re.findall(r"^hushfilter_agent_info", page.request.get(f"{demo}metrics").text(), re.MULTILINE)) == 10


def test_a_carrier_shows_traffic_and_quality_and_explains_a_message(page, demo):
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(demo)
    page.get_by_role("link", name="carrier-2").click()
    expect(page.locator("#traffic polyline")).to_have_count(3)
    expect(page.locator("#quality polyline")).to_have_count(2)
    expect(page.locator("#campaigns")).to_contain_text("reports")

    text = synthetic.scam(random.Random(1), synthetic.CAMPAIGNS[0]).text
    result = check(page, text)
    expect(result.locator(".verdict")).to_contain_text(re.compile(r"(block|review)Score \+"))
    assert set(result.locator(".bars > div").all_inner_texts()) & set(text.lower().split())
    expect(check(page, "see you at home tonight").locator(".pill")).to_have_text("allow")
    assert complaints == []


def test_it_fits_a_phone(page, demo):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{demo}carrier-1/")
    expect(check(page, "x" * 500).locator(".verdict")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_browser_refuses_to_read_a_string_as_markup(page, demo):
    assert "default-src 'none'" in page.goto(demo).headers["content-security-policy"]
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("text => { document.body.innerHTML = text }", MARKUP)


def test_a_lone_filter_shows_text_as_text_and_says_what_is_wrong(page, tmp_path, agents):
    home = make_trial(tmp_path / "trial", 3, Privacy(), Schedule())[1]
    create_topics(home, 1)
    fixed = {"vocabulary": "", "preset": "strong", "epsilon": 6, "reports": 9, "share": 0.01, "reports_needed": 9}
    found = Campaigns(**fixed, campaigns=(Campaign((MARKUP,), (Signature((MARKUP,), 0.25, 0, 0, 1),)),))
    with open_admin(home.cluster(shared=False), home.folder) as admin:
        admin.write(Topic.CAMPAIGNS, [msgspec.json.encode(found)])
    (home.folder / "web.token").write_text(token := "a-token-of-some-length")
    variables = environment({"HUSHFILTER_WEB__TOKEN_FILE": "web.token"})
    agent = agents.start("filter", home.folder, "--port", 0, env=variables)
    page.goto(f"http://anyone:{token}@" + printed(agent, r"listening on http://([\d.:]+)"))

    expect(page.locator("#campaigns .words")).to_have_text(MARKUP)
    expect(page.get_by_role("alert")).to_contain_text("There is no model yet")
    expect(check(page, MARKUP)).to_contain_text("allowed unscored")
    verdict = {"action": "review", "score": 1, "model": "1", "rule": MARKUP, "tokens": [[MARKUP, 1]]}
    page.route("**/v1/classify", lambda route: route.fulfill(body=json.dumps(verdict)))
    expect(check(page, MARKUP).locator(".bars > div").first).to_have_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)

    assert agent.stop() == 0
    expect(page.get_by_role("status")).to_have_text("Not answering")


def test_a_port_without_serve_is_refused():
    assert "--serve" in run("demo", "--port", 0, check=False).stderr
