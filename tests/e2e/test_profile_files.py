"""What `ranktop profile` writes, and what it refuses."""

import json
import re
from contextlib import ExitStack
from xml.etree import ElementTree

import pytest

from support import tools
from support.browser import open_browser
from support.host import Host
from support.profiles import read_folded, read_json_trace, read_perfetto, read_speedscope

FILES = ["a.svg", "a.folded", "a.speedscope.json", "a.pftrace", "a.trace.json"]
OUTPUTS = [word for name in FILES for word in ("--output", name)]
SHARED = ("<module>", "odd_one_out", "shared_work", "asleep")
EXTRA = ("<module>", "odd_one_out", "extra_work", "asleep")


def start_case(host, *words, env=None):
    return host.start(tools.python(), host.targets / "profile_cases.py", *words, env=env).ready()[0]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A host with four ranks, of which rank 2 is elsewhere, and the arguments that choose them."""
    with ExitStack() as cleanup:
        host = Host(cleanup, tmp_path_factory.mktemp("job"), tools.RANKTOP, tools.TARGETS)
        pids = [start_case(host, "odd_one_out", "N", env={"N": rank}) for rank in range(4)]
        yield host, ("--pid", ",".join(pids))


@pytest.fixture(scope="module")
def profiled(job):
    """The folder with all formats of one profile, and its summary."""
    host, choice = job
    return host.folder, host.json("profile", *choice, "--duration", 0.5, *OUTPUTS)


@pytest.fixture(scope="module")
def browser():
    with open_browser() as opened:
        yield opened


def frame(browser, function):
    """The selector of a function's box."""
    browser.evaluate(f"""[...document.querySelectorAll('.frame')]
        .find(frame => frame.querySelector('text').textContent.startsWith({json.dumps(function)}))
        .id = 'the-{function}'""")
    return f"#the-{function} > rect"


def width(browser, function):
    """As a part of the graph's."""
    box = "document.querySelector({!r}).getBoundingClientRect().width"
    return browser.evaluate(f"{box.format(frame(browser, function))} / {box.format(frame(browser, 'all'))}")


def matches(browser):
    labels = browser.evaluate("[...document.querySelectorAll('.match > text')].map(text => text.textContent)")
    return {label.split()[0] for label in labels}


def test_folded_stacks_are_summed_over_the_ranks(profiled):
    folder, summary = profiled
    samples = [rank["samples"] for rank in summary["ranks"]]
    assert read_folded(folder / "a.folded") == {EXTRA: samples[2], SHARED: sum(samples) - samples[2]}
    assert re.match(r"<module> \(profile_cases\.py:\d+\);odd_one_out \(", (folder / "a.folded").read_text())
    assert summary["files"] == FILES
    assert {(folder / name).stat().st_mode & 0o777 for name in FILES} == {0o600}


def test_speedscope_has_all_ranks_and_each(profiled):
    folder, summary = profiled
    together, *ranks = read_speedscope(folder / "a.speedscope.json").values()
    assert sum(together.values()) == pytest.approx(summary["samples"] / 100)
    assert [set(rank) for rank in ranks] == [{SHARED}, {SHARED}, {EXTRA}, {SHARED}]


def test_both_traces_have_a_track_for_each_rank(profiled):
    folder, summary = profiled
    titles = [f"rank {rank['rank']} on {rank['host']}" for rank in summary["ranks"]]
    binary = {name[-1]: slices for name, slices in read_perfetto(folder / "a.pftrace").items()}
    assert binary == {name[0]: slices for name, slices in read_json_trace(folder / "a.trace.json").items()}
    assert list(binary) == titles
    for title, stack in zip(titles, [SHARED, SHARED, EXTRA, SHARED], strict=True):
        assert {(part.depth, part.function) for part in binary[title]} == set(enumerate(stack))


def test_the_graph_zooms_searches_and_names_the_ranks_of_a_frame(profiled, browser):
    browser.open(profiled[0] / "a.svg")
    odd_share = profiled[1]["ranks"][2]["samples"] / profiled[1]["samples"]
    assert width(browser, "extra_work") == pytest.approx(odd_share, abs=0.01)
    browser.hover(frame(browser, "shared_work"))
    assert "ranks 0-1,3 (3 of 4)" in browser.text(".pointed")

    browser.click(frame(browser, "extra_work"))
    assert (width(browser, "extra_work"), width(browser, "shared_work")) == (pytest.approx(1), 0)
    browser.click("button")
    assert width(browser, "extra_work") == pytest.approx(odd_share, abs=0.01)

    for text, found in [
        ("EXTRA", set()),
        ("extra_work (", {"extra_work"}),
        ("^(extra|shared)", {"extra_work", "shared_work"}),
        ("rank:3", set(SHARED)),
    ]:
        browser.press("Escape")
        browser.press("/")
        browser.type(text)
        assert matches(browser) == found
    assert browser.text(".found") == "4 frames, 100.0% of the graph"
    assert (browser.errors, len(browser.requests)) == ([], 1)


def test_a_differential_graph_weighs_the_chosen_ranks_like_the_rest(job, browser):
    host, choice = job
    host.ranktop("profile", *choice, "--duration", 0.3, "--diff", 2, "--functions").checked()
    browser.open(host.folder / "ranktop-profile.svg")

    def redness(function):
        colour = browser.evaluate(
            f"document.querySelector({frame(browser, function)!r}).getAttribute('fill')"
        )
        return int(colour[1:3], 16) - int(colour[5:], 16)

    assert width(browser, "extra_work") == pytest.approx(0.5, abs=0.01)
    assert redness("shared_work") < -100 < -20 < redness("odd_one_out") < 20 < 100 < redness("extra_work")


def test_the_text_tells_where_ranks_differ(job):
    host, choice = job
    text = host.ranktop("profile", *choice, "--duration", 0.5, "--output", "b.folded").checked().stdout
    assert re.search(r"4 ranks, wall time, 0\.5 s at 100 Hz, \d+ samples, \d+ missed", text)
    assert re.search(r"0\.0% +0\.0% +100\.0% +2 +extra_work \(profile_cases\.py\)", text)
    assert text.endswith("Wrote b.folded\n")


def test_a_recording_gives_a_profile(job):
    host, choice = job
    host.ranktop("record", *choice, "--out", "recorded", "--refresh", 0.1, "--duration", 1).checked()
    summary = host.json("profile", "--from", "recorded", "--output", "r.folded")
    counts = read_folded(host.folder / "r.folded")
    assert (counts[SHARED], summary["rate"]) == (3 * counts[EXTRA], None)
    host.ranktop(
        "profile", "--from", "recorded", "--at", "start", "--ranks", 2, "--output", "r.folded"
    ).checked()
    assert read_folded(host.folder / "r.folded") == {EXTRA: 1}


def test_names_with_markup_stay_text(here, browser):
    outcome = here.ranktop(
        "profile", "--pid", start_case(here, "markup"), "--duration", 0.2, *OUTPUTS
    ).checked()
    name = '=cmd;<img src="x" onerror="alert(2)">'
    tree = ElementTree.parse(here.folder / "a.svg")
    assert [element.tag.partition("}")[2] for element in tree.iter()].count("script") == 1
    assert any((element.text or "").startswith(name) for element in tree.iter())
    browser.open(here.folder / "a.svg")
    browser.hover(".frame:nth-last-of-type(3) > rect")
    assert browser.text(".pointed").startswith(name)
    assert (browser.errors, len(browser.requests)) == ([], 1)

    stack = ("<module>", "markup", name, "child", "asleep")
    assert set(read_folded(here.folder / "a.folded")) == {tuple(part.replace(";", ":") for part in stack)}
    assert [set(rank) for rank in read_speedscope(here.folder / "a.speedscope.json").values()] == [{stack}]
    assert "\x1b" not in outcome.stdout + (here.folder / "a.folded").read_text()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (("--rate", "0"), 2, "--rate"),
        (("--rate", "fast"), 2, "--rate"),
        (("--rate", "100001"), 2, "--rate"),
        (("--duration", "-1"), 2, "--duration"),
        (("--duration", "nan"), 2, "--duration"),
        (("--mode", "idle"), 2, "wall or cpu or gil"),
        (("--output", "out.png"), 2, "end it in .svg"),
        (("--output", "missing/out.svg"), 1, "missing/out.svg"),
        (("--output", "kept.svg"), 2, "twice"),
        (("--diff", "x"), 2, "--diff"),
        (("--diff", "4"), 2, "choose from 0-3"),
        (("--diff", "0-3"), 2, "no rank is left"),
    ],
    ids=str,
)
def test_bad_input_is_refused_before_measuring_and_nothing_is_lost(job, here, options, status, message):
    here.write("kept.svg", "an earlier graph")
    files = ("--output", "kept.svg", "--output", "new.folded")
    outcome = here.ranktop("profile", *job[1], "--duration", "1h", *files, *options).checked(status)
    assert message in outcome.stderr
    assert [(path.name, path.read_text()) for path in here.folder.iterdir()] == [
        ("kept.svg", "an earlier graph")
    ]


def test_an_unknown_or_ambiguous_name_is_refused(lab):
    login, mpi = lab.on("login"), tools.mpi("openmpi4")
    for _ in range(2):
        login.start(*mpi.command(1, mpi.python, login.targets / "deep_rank.py")).ready()
    assert "absent.py" in login.ranktop("profile", "--name", "absent.py").checked(1).stderr
    assert "there are 2 jobs" in login.ranktop("profile", "--name", "deep_rank.py").checked(1).stderr
