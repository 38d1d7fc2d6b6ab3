"""The HTML page, in Chromium."""

import pytest

from support import tools
from support.browser import open_browser
from support.recordings import change_lines, full_line, write_plain

SECTIONS = "[...document.querySelectorAll('section')].map(section => section.id)"
SHOWN_BRANCHES = "[...document.querySelectorAll('.branch:not(.away)')].map(branch => branch.dataset.ranks)"
PAPER = "getComputedStyle(document.body).backgroundColor"
# The colours down the last column of the map, below the verdict and above the times.
LAST_COLUMN = """(canvas => {
    const pixels = canvas.getContext('2d').getImageData(canvas.width - 2, 20, 1, canvas.height - 42).data;
    return [...new Uint32Array(pixels.buffer)].filter(Boolean);
})(document.getElementById('heat-canvas'))"""


@pytest.fixture(scope="module")
def browser():
    with open_browser() as opened:
        yield opened


def open_report(here, browser, *flags, **look):
    page = here.folder / "page.html"
    here.ranktop("report", "--out", page, *flags).checked()
    browser.open(page, **look)
    assert browser.errors == []
    assert [url for url in browser.requests if not url.startswith("data:")] == [page.as_uri()]
    return page


def hung_job(here, size, culprit, name="layer"):
    return write_plain(here.folder / "job.jsonl", full_line(size, name), *change_lines(size, 6, 6, culprit))


def test_a_live_job_that_hangs(here, browser):
    script = [tools.python(), here.targets / "stepping_rank.py", "."]
    ranks = [here.start(*script), here.start(*script, "ask")]
    page = open_report(here, browser, *[word for rank in ranks for word in ("--pid", rank.ready()[0])])
    assert browser.evaluate(SECTIONS) == ["verdict", "waits", "stacks", "heat", "resources", "flame", "drift"]
    assert browser.text(".badge") == "hung"
    assert browser.text(".doing").startswith("rank 1 is reading")
    assert "rank 1" in browser.text(".graph .culprit")
    assert "sys.stdin.readline()" in browser.text(".branch.culprit[data-ranks='1']")
    assert "wait_for_peer" in browser.text("#flame")
    assert page.stat().st_mode & 0o777 == 0o600


def test_one_odd_rank_of_ten_thousand_can_be_seen_and_found(here, browser):
    page = open_report(here, browser, hung_job(here, 10_000, 7321))
    assert page.stat().st_size < 5e6
    assert browser.text(".culprits") == "rank 7321"
    assert browser.evaluate("document.querySelectorAll('.graph .wait').length") == 1
    assert browser.evaluate(SHOWN_BRANCHES) == ["0-9999", "0-7320,7322-9999", "7321"]
    column = browser.evaluate(LAST_COLUMN)
    odd = [y / len(column) for y, colour in enumerate(column) if colour != column[0]]
    assert odd
    assert all(0.72 < share < 0.74 for share in odd)

    browser.click("#find")
    browser.type("7321")
    assert browser.evaluate(SHOWN_BRANCHES) == ["0-9999", "7321"]
    browser.hover("#heat-canvas")
    assert "rank 7321 on node0915" in browser.text("#heat-tip")
    browser.click("#heat-layers button:last-child")
    browser.click("#heat-canvas")
    assert browser.evaluate(SHOWN_BRANCHES) == ["0-9999", "0-7320,7322-9999"]
    assert browser.errors == []


def test_ten_thousand_different_stacks_make_a_small_page(here, browser):
    full = full_line(10_000)
    full["frames"] += [{"function": "work", "file": "/job/a.py", "line": line} for line in range(10_000)]
    full["stacks"] = [{"frames": [0, len(full["frames"]) - 1 - rank]} for rank in range(10_000)]
    for rank in full["ranks"]:
        rank["process"]["threads"][0]["stack"] = rank["rank"]
    page = open_report(here, browser, write_plain(here.folder / "job.jsonl", full))
    assert page.stat().st_size < 5e6
    assert "9,880 more ranks" in browser.text(".rest")


def test_it_is_light_or_dark_and_fits_a_narrow_window(here, browser):
    page = open_report(here, browser, hung_job(here, 4, 2), width=420)
    light = browser.evaluate(PAPER)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 420
    browser.open(page, dark=True)
    assert (light, browser.evaluate(PAPER)) == ("rgb(255, 255, 255)", "rgb(20, 23, 28)")
    browser.click("#theme")
    assert browser.evaluate(PAPER) == light


def test_text_from_the_job_stays_text(here, browser):
    name = "</script></title><img src=x onerror=alert(1)>\"'&amp;<!--"
    full = full_line(2, name)
    full["ranks"][0]["host"] = full["frames"][-5]["function"] = name
    open_report(here, browser, write_plain(here.folder / "job.jsonl", full, *change_lines(2, 0, 6)))
    assert browser.evaluate("document.images.length") == 0
    for selector in ("h1", ".tree", "#heat-legend"):
        assert name in browser.text(selector)


def test_at_picks_the_verdict(here):
    recording = hung_job(here, 4, 2)
    assert here.json("report", recording)["verdict"] == "hung"
    assert here.json("report", "--from", recording, "--at", "+5")["verdict"] == "healthy"


def test_it_replaces_only_an_earlier_report(here):
    recording = hung_job(here, 4, 2)
    assert (
        here.json("report", recording)["path"] == here.json("report", recording)["path"] == "ranktop-77.html"
    )
    before = recording.read_bytes()
    assert "left as it is" in here.ranktop("report", recording, "--out", recording).checked(1).stderr
    assert recording.read_bytes() == before
    assert here.output(here.program, "report", recording, "--out", "-").endswith("</html>")
