"""record, summarize and --from, on real jobs."""

import json
import os
import re
import signal
from contextlib import ExitStack
from datetime import datetime

import pytest

from support import faults, jobs, tools
from support.host import Host
from support.needs import require_program
from support.recordings import HEADER, START, change_lines, full_line, lines_of, text_of, write_plain
from support.waiting import wait_until


def start_ranks(host, count=3):
    """The last one will hang on stdin. Gives the processes, and the flags that choose them."""
    script = [tools.python(), host.targets / "stepping_rank.py", host.folder / "hang"]
    ranks = [host.start(*script, *(["ask"] if rank == count - 1 else [])) for rank in range(count)]
    return ranks, [word for rank in ranks for word in ("--pid", rank.ready()[0])]


def samples(path):
    return [line for line in lines_of(path) if line.get("type") in ("full", None)]


def start_recorder(host, path, *flags):
    return host.start(host.program, "record", "--out", path, "--refresh", 0.05, *flags)


def await_samples(path, count):
    wait_until(lambda: len(samples(path)) >= count, f"{count} samples")


def await_verdict(path, verdict):
    wait_until(
        lambda: any(line.get("verdict") == verdict for line in samples(path)), f"the verdict {verdict}"
    )


def functions(rank):
    return [frame["function"] for frame in rank["threads"][0]["frames"]] if rank["threads"] else []


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """A job that works, hangs, and is killed rank by rank. Gives its recording and what was seen live."""
    folder = tmp_path_factory.mktemp("night")
    path = folder / "night.jsonl.zst"
    with ExitStack() as cleanup:
        host = Host(cleanup, folder, tools.RANKTOP, tools.TARGETS)
        ranks, choice = start_ranks(host)
        recorder = start_recorder(host, path, *choice)
        await_verdict(path, "healthy")
        (folder / "hang").touch()
        live = {"hung_at": (folder / "hang").stat().st_mtime}
        await_verdict(path, "hung")
        live["why"] = host.json("why", *choice, status=3)
        live["once"] = host.json("once", "--locals", *choice)
        await_samples(path, len(samples(path)) + 2)
        live["time"] = samples(path)[-1]["time"]
        for rank in ranks:
            await_samples(path, len(samples(path)) + 2)
            rank.kill()
        assert recorder.wait() == 0, recorder
        assert "The job has ended" in recorder.stdout
    return path, live


def test_a_replayed_snapshot_equals_the_live_one(here, night):
    path, live = night
    replayed = here.json("once", "--locals", "--from", path, "--at", f"{live['time']:.3f}")
    assert replayed["time"] == live["time"]
    assert replayed["job"] == live["once"]["job"]
    for ours, theirs in zip(replayed["ranks"], live["once"]["ranks"], strict=True):
        assert (ours["pid"], ours["threads"][0]["frames"]) == (theirs["pid"], theirs["threads"][0]["frames"])
    variables = replayed["ranks"][2]["threads"][0]["variables"]
    assert "password" in [variable["name"] for variable in variables]


def test_a_replayed_verdict_equals_the_live_one_though_the_job_was_killed(here, night):
    path, live = night
    assert (live["why"]["cause"], live["why"]["where"]["function"]) == ("stdin", "ask")
    for when in ([], ["--at", "hang"]):
        replayed = here.json("why", "--from", path, *when, status=3)
        for key in ("verdict", "confidence", "cause", "culprits", "where"):
            assert replayed[key] == live["why"][key]


def test_the_summary_says_when_progress_stopped(here, night):
    path, live = night
    summary = here.json("summarize", path)
    assert (summary["event_count"], summary["ended"]) == (len(samples(path)), True)
    stopped = datetime.fromisoformat(summary["progress"]["stopped_at"]).timestamp()
    first_hung = next(line["time"] for line in samples(path) if line.get("verdict") == "hung")
    assert live["hung_at"] - 0.5 <= stopped < first_hung
    assert summary["progress"]["cause"] == "stdin"
    assert min(summary["rank_change_counts"].values()) >= 3
    commonest = summary["top_signatures"][0]["groups"]
    assert [(g["ranks"], g["text"].split()[0]) for g in commonest] == [("0-1", "wait_for_peer"), ("2", "ask")]
    assert "Progress stopped at" in here.ranktop("summarize", path).checked().stdout


def test_the_file_is_private_and_holds_no_strings(here, night):
    path, _ = night
    here.run(require_program("zstd"), "--test", path).checked()
    assert path.stat().st_mode & 0o777 == 0o600
    values = [variable.get("value", "") for line in samples(path) for variable in line.get("variables", [])]
    assert values
    assert not any("hunter2" in value for value in values)


def test_the_reader_in_the_documentation_agrees_with_ours(here, night):
    path, _ = night
    (script,) = re.findall(
        r"(?s)```python\n(.*?)```", (tools.CHECKOUT / "docs/reference/recording-format.md").read_text()
    )
    theirs = here.output("sh", "-c", 'zstd -dc "$0" | "$1" -c "$2"', path, tools.python(), script)
    ours = here.output(here.program, "once", "--from", path, "--repeat", 10**6, "--format", "json")
    assert theirs.splitlines() == [
        " ".join([f"{snapshot['time']:.3f}", str(rank["rank"]), *functions(rank)])
        for snapshot in map(json.loads, ours.splitlines())
        for rank in snapshot["ranks"]
    ]


def test_damage_is_reported_and_the_rest_is_read(here, night):
    path, _ = night
    data = bytearray(path.read_bytes())
    data[100:104] = b"oops"
    (here.folder / "damaged").write_bytes(data)
    second_full = [n for n, line in enumerate(samples(path)) if line.get("type") == "full"][1]
    outcome = here.ranktop("summarize", "damaged", "--format", "json").checked()
    assert json.loads(outcome.stdout)["event_count"] == len(samples(path)) - second_full
    assert "damaged at byte" in outcome.stderr


def test_a_killed_recorder_loses_nothing_and_the_next_one_appends(here):
    _, choice = start_ranks(here, 1)
    path = here.folder / "job.zst"
    first = start_recorder(here, path, *choice)
    await_samples(path, 3)
    assert "is recording to it" in here.ranktop("record", "--out", path, *choice).checked(1).stderr
    first.kill()
    before = samples(path)
    assert here.json("summarize", path)["event_count"] == len(before)

    second = start_recorder(here, path, "--quiet", *choice)
    await_samples(path, len(before) + 3)
    os.kill(second.pid, signal.SIGINT)
    assert (second.wait(), second.stdout, second.stderr) == (0, "", "")
    assert samples(path)[: len(before)] == before
    assert here.json("summarize", path)["event_count"] == len(samples(path))


def test_it_ends_with_a_process_that_stays_a_zombie(here):
    ranks, choice = start_ranks(here, 1)
    path = here.folder / "job.rec"
    recorder = start_recorder(here, path, *choice, "--duration", 0)
    await_samples(path, 3)
    os.kill(ranks[0].pid, signal.SIGKILL)
    assert recorder.wait() == 0, recorder
    assert here.json("summarize", path)["ended"]
    assert functions(here.json("once", "--from", path)["ranks"][0])
    assert "ended before" in here.ranktop("record", *choice).checked(1).stderr


def test_the_last_snapshot_of_a_killed_job_is_one_that_has_ranks(here):
    dying = full_line(4) | {"time": START + 11}
    for rank in dying["ranks"]:
        rank["process"] = {"pid": rank["process"]["pid"], "state": "zombie", "error": {"cause": "has exited"}}
    path = write_plain(here.folder / "job.jsonl", full_line(4), *change_lines(4, 10), dying, {"type": "end"})
    assert here.json("once", "--from", path)["time"] == START + 10
    assert here.json("why", "--from", path)["verdict"] == "healthy"
    assert here.json("once", "--from", path, "--at", "end", status=1)["time"] == START + 11


@pytest.mark.parametrize("words", ["profile --output", "monitor --output", "monitor --spy-output"])
def test_no_result_replaces_the_recording_that_it_comes_from(here, words):
    path = write_plain(here.folder / "job.json", full_line(4), *change_lines(4, 3))
    before = path.read_bytes()
    assert "is the recording" in here.ranktop(*words.split(), "job.json", "--from", path).checked(2).stderr
    assert path.read_bytes() == before


def test_no_other_file_is_overwritten(here, night):
    _, choice = start_ranks(here, 1)
    for content, words in ((b"my thesis\n", "not a recording"), (night[0].read_bytes(), "another job")):
        (here.folder / "taken").write_bytes(content)
        assert words in here.ranktop("record", "--out", "taken", *choice).checked(1).stderr
        assert (here.folder / "taken").read_bytes() == content
    (here.folder / f"ranktop-pid-{choice[1]}.jsonl.zst").write_text("mine")
    outcome = here.json("record", "--duration", 0.01, *choice)
    assert (outcome["path"], outcome["ended"]) == (f"ranktop-pid-{choice[1]}-2.jsonl.zst", False)


def test_keep_drops_old_samples(here):
    _, choice = start_ranks(here, 1)
    path = here.folder / "job.zst"
    recorder = start_recorder(here, path, "--keep", "1s", *choice)
    first = wait_until(lambda: samples(path), "a sample")[0]["time"]
    wait_until(lambda: samples(path)[0]["time"] > first, "the first sample to go")
    os.kill(recorder.pid, signal.SIGTERM)
    assert recorder.wait() == 0
    assert here.json("summarize", path)["time_range"]["seconds"] >= 1
    assert list(here.folder.iterdir()) == [path]


def test_a_job_on_two_hosts_is_recorded_until_the_disk_is_full(lab):
    login = lab.on("login")
    places = jobs.start_mpi(login, "openmpi4", 2, "-H", "node01,node02")
    recorder = start_recorder(login, "/dev/shm/job.zst")
    wait_until(lambda: login.ranktop("once", "--from", "/dev/shm/job.zst").status == 0, "a sample")
    faults.fill(lab, "login", "/dev/shm")
    assert recorder.wait() == 1
    assert "No space left on device" in recorder.stderr
    outcome = login.ranktop("once", "--from", "/dev/shm/job.zst", "--format", "json").checked()
    assert (jobs.found(json.loads(outcome.stdout)), outcome.stderr) == (places, "")


def test_a_slurm_job_is_followed_from_step_to_step(lab):
    login = lab.on("login")
    step = f"srun {tools.python()} {login.targets / 'placed_rank.py'} SLURM_PROCID"
    job = jobs.submit(login, f"{step}\n{step}", "-N1")
    path = login.folder / "job.zst"
    jobs.batch_places(login, job, 1)
    recorder = start_recorder(login, path, "--slurm-job", job)

    def steps():
        return {line["job"]["slurm_job"] for line in samples(path) if "job" in line}

    wait_until(lambda: f"{job}.0" in steps(), "the first step")
    login.run("scancel", f"{job}.0").checked()
    wait_until(lambda: len(steps()) == 2, lambda: f"the second step, after {steps()}: {recorder}")
    login.run("scancel", job).checked()
    assert recorder.wait() == 0, recorder
    assert login.json("summarize", path)["ended"]


@pytest.mark.parametrize("before", ["sleep 3", "PREPARE", "PREPARE &\nsleep 1"])
def test_in_a_batch_script_it_waits_for_the_job(lab, before):
    login = lab.on("login")
    path = login.folder / "recordings"
    has_begun = f"import glob, time\nwhile not glob.glob('{path}/*'): time.sleep(0.1)"
    stays = "\ntime.sleep(600)" if "&" in before else ""
    prepare = f"{tools.python()} {login.write('prepare.py', has_begun + stays)}"
    script = f"""
        {login.program} record --out {path}/ --refresh 0.1 --quiet &
        recorder=$!
        {before.replace("PREPARE", prepare)}
        srun {tools.python()} {login.targets / "placed_rank.py"} SLURM_PROCID
        wait $recorder
        echo "record ended with $?"
    """
    job = jobs.submit(login, script, "-N2", "-n2")

    def latest():
        return [line["job"] for file in path.glob("*") for line in samples(file) if "job" in line][-1:]

    wait_until(lambda: [one["launcher"] for one in latest()] == ["srun"], "the step to be recorded", 90)
    login.run("scancel", latest()[0]["slurm_job"]).checked()
    wait_until(lambda: "ended with 0" in (login.folder / f"slurm-{job}.out").read_text(), "its end")


def test_it_does_not_wait_for_a_batch_script_that_waits_for_it(lab):
    login = lab.on("login")
    job = jobs.submit(login, f"{login.program} record\necho ended with $?", "-N1")
    output = login.folder / f"slurm-{job}.out"
    wait_until(lambda: output.exists() and "ended with 1" in output.read_text(), "its end")
    assert "has started no job" in output.read_text()


@pytest.fixture
def two_minutes(here):
    """From 08:00:00 UTC."""
    return write_plain(here.folder / "job.jsonl", full_line(4), *change_lines(4, 100, hung=20, culprit=2))


@pytest.mark.parametrize(
    ("typed", "second"),
    [
        *[("start", 0), ("end", 120), ("hang", 104), ("+90", 90), ("1.5m", 90), ("-1m", 60)],
        *[("10:01", 60), (" 10:01:05 ", 65), ("2027-01-15 10:00:07", 7), ("2027-01-15T08:00:07.5Z", 7)],
        *[("2027-01-15T03:00:09-05:00", 9), (str(START + 11), 11), ("23:00:07-09:00", 7)],
    ],
)
def test_the_ways_to_give_a_time(here, two_minutes, typed, second):
    assert (
        here.json("once", "--from", two_minutes, "--at", typed, env={"TZ": "EET-2"})["time"] == START + second
    )


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--at", "soon"], 2, "is not a time"),
        (["--at", "25:00"], 2, "is not a time"),
        (["--at", "2027-02-30 10:00"], 2, "is not a time"),
        (["--at", "+1h"], 1, "outside the recording"),
        (["--at", "2020-01-01 00:00"], 1, "choose from 2027-01-1"),
        (["--pid", "1"], 2, "chooses a live job"),
        (["--ranks", "9"], 1, "has no rank 9"),
    ],
)
def test_flags_that_do_not_fit_the_recording(here, two_minutes, flags, status, words):
    assert words in here.ranktop("once", "--from", two_minutes, *flags).checked(status).stderr


def test_what_is_no_recording_is_refused(here):
    zstd = require_program("zstd")
    (here.folder / "text").write_text("hello\n")
    (here.folder / "empty").touch()
    (here.folder / "header").write_bytes(text_of(HEADER))
    (here.folder / "newer").write_bytes(text_of({**HEADER, "version": 2}))
    os.mkfifo(here.folder / "pipe")
    here.run("sh", "-c", f"{zstd} -q newer; (cat header; head -c 300M /dev/zero) | {zstd} >bomb").checked()
    for name, words in {
        "text": "not a recording",
        "empty": "no complete sample",
        "newer.zst": "newer than",
        ".": "a folder",
        "bomb": "too large",
        "pipe": "not a regular file",
        "absent": "No such file",
    }.items():
        assert words in here.ranktop("summarize", name).checked(1).stderr


def test_a_session_of_mpiptop_opens_in_every_command(here):
    def event(time, *places):
        dump = 'Thread 5 (idle): "MainThread"\n    {} (train.py:7)\n    <module> (train.py:11)\n'
        ranks = {rank: {"host": "n1", "pid": 5, "py_spy": dump.format(at)} for rank, at in enumerate(places)}
        return {"type": "event", "data": {"t": START + time, "ranks": ranks}}

    metadata = {"version": 1, "ranks": [{"rank": rank, "host": "n1"} for rank in range(3)]}
    events = [event(2 * n, *places) for n, places in enumerate(["aaa", "aab", "bbb", "aab", "abc"])]
    lines = [{"type": "metadata", "data": metadata}, *events]
    (here.folder / "session.jsonl").write_bytes(b"".join(map(text_of, lines)))

    summary = here.json("summarize", ".", "--top", 1)
    assert (summary["event_count"], summary["rank_change_counts"]) == (5, {"0": 2, "1": 3, "2": 2})
    assert [state["count"] for state in summary["top_signatures"]] == [2]
    assert [state["index"] for state in summary["most_divergent"]] == [4]
    assert [functions(rank) for rank in here.json("once", "--from", ".")["ranks"]] == [
        ["<module>", f] for f in "abc"
    ]
    assert here.json("why", "--from", ".")["verdict"] == "healthy"
    here.ranktop("profile", "--from", ".", "--output", "out.folded").checked()
    assert "<module>" in (here.folder / "out.folded").read_text()
    assert here.json("report", ".")["verdict"] == "healthy"
