"""The page, as Chromium shows it."""

import os
import re
from datetime import datetime, timedelta

import pytest
from budgets import logs
from report.browser import PROGRAM, open_browser
from support.recorded import line

from handrail.activity.record import journal_of

pytestmark = [
    pytest.mark.xdist_group("browser"),
    pytest.mark.skipif(
        not PROGRAM and not os.environ.get("HANDRAIL_REQUIRE_BROWSER"),
        reason="Chromium is missing, so the report is not tested in a browser",
    ),
]

MARKUP = "\"'></title></style><img src=x onerror=alert(1)><script>alert(2)</script>"
NOON = datetime.now().astimezone().replace(hour=12) - timedelta(days=1)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with open_browser(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


def report(bench, *lines):
    for each in lines:
        journal_of(bench.folders).append(each, 1e6)
    assert bench.run("report").exit_code == 0
    return bench.project / "handrail-report.html"


@pytest.fixture
def page(bench):
    bench.configure("budget.daily_usd = 8")
    earlier = NOON - timedelta(days=19)
    spent = [logs.claude("a", earlier.isoformat(), input_tokens=10**6)]
    spent += [logs.claude("b", NOON.isoformat(), input_tokens=2 * 10**6)]
    logs.append(bench.folders.home / ".claude/projects/shop/first.jsonl", *spent)
    return report(
        bench,
        *(line(time=earlier, latency_ms=1) for _ in range(4)),
        *(line(time=NOON, latency_ms=3) for _ in range(6)),
        line(time=NOON, verdict="ask", rules=["git/clean"], latency_ms=40),
        line(time=NOON, would="deny", rules=["files/wipe", "git/clean"], latency_ms=3),
        line(time=NOON, event="after-tool", verdict="mask", rules=["secrets/mask"], latency_ms=7),
    )


def test_it_shows_the_records_figures(browser, page):
    browser.open(page)
    assert dict(zip(browser.each("dt"), browser.each("dd"), strict=True)) == {
        "Tool calls": "12",
        "Uninterrupted": "83.3%",
        "Denied": "1",
        "Asked": "1",
        "Masked": "1",
        "Noted": "0",
    }
    assert "held back 1 intervention" in browser.each(".notice")[0]
    assert browser.each(".rules code") == ["git/clean", "files/wipe", "secrets/mask"]
    text = browser.evaluate("document.body.innerText")
    assert "$15.00 in 20 days at API prices, 1 day over the budget of $8" in text
    assert "Before a tool\t3.0 ms\t40.0 ms\t40.0 ms" in text


def test_bars_are_drawn_to_scale(browser, page):
    browser.open(page)
    first, last = browser.each(".column .calls", "e.getBoundingClientRect().height")
    assert last > 100
    assert first == pytest.approx(last / 2, abs=1)
    spending = "[aria-label='Dollars per day']"
    five, ten = browser.each(f"{spending} i", "e.getBoundingClientRect().top")
    (eight,) = browser.each(f"{spending} .limit", "e.getBoundingClientRect().top")
    assert eight == pytest.approx(five + (ten - five) * 3 / 5, abs=3)


@pytest.mark.parametrize("width", [360, 1180])
def test_it_follows_the_colour_scheme_and_fits_the_window(browser, page, width):
    def brightness(name):
        return int(re.search(r"\d+", browser.evaluate(f"getComputedStyle(document.body).{name}"))[0])

    for scheme, sign in (("light", 1), ("dark", -1)):
        browser.open(page, scheme, width)
        assert (brightness("backgroundColor") - brightness("color")) * sign > 150
        assert browser.evaluate("document.documentElement.scrollWidth") <= width


def test_names_stay_text_and_nothing_is_loaded(browser, bench):
    page = report(bench, line(tool=MARKUP, host=MARKUP, verdict="deny", rules=[MARKUP]))
    browser.open(page)
    assert browser.evaluate("document.body.innerText").count(MARKUP) == 3
    assert browser.each("script, img, link, a") == []
    assert [sent["request"]["url"] for sent in browser.happened("Network.requestWillBeSent")] == [
        page.as_uri()
    ]
    assert browser.happened("Log.entryAdded") == []
