"""`ranktop monitor` on process trees, commands and jobs."""

import contextlib
import os
import signal
import stat
import xml.etree.ElementTree as ET
from datetime import datetime

import pytest

from support import faults, tools
from support.monitoring import Monitor, case, read_rows, start_case
from support.needs import require, require_program
from support.waiting import wait_until

QUICK = ("--interval", "0.1", "--duration", "0.3")


def cpu_seconds(rows):
    times = [0, *(float(row["Elapsed (s)"]) for row in rows)]
    return sum(float(row["CPU (%)"]) / 100 * (times[i + 1] - times[i]) for i, row in enumerate(rows))


def total_of(summary, key):
    return summary["total"][key]["average"] * summary["seconds"]


def resident_bytes(pid):
    with open(f"/proc/{pid}/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGESIZE")


def test_a_tree_is_summed_and_its_shared_pages_count_once_in_pss(here):
    *pids, shared = map(int, here.start(*case(here, "family")).ready()[0].split())
    monitor = Monitor(here, "--pid", pids[0])
    row = wait_until(lambda: (row := monitor.more_rows())["PSS (MB)"] and row, "a row with PSS")
    assert list(row)[:4] == ["CPU (%)", "RAM (MB)", "GPU (%)", "VRAM (MB)"]
    assert float(row["RAM (MB)"]) == pytest.approx(sum(map(resident_bytes, pids)) / 1e6, rel=0.01)
    assert shared / 1e6 < float(row["PSS (MB)"]) < 1.3 * shared / 1e6
    assert (row["Threads"], row["Ranks"]) == ("5", "1")
    assert datetime.fromisoformat(row["Time"]).tzinfo
    assert stat.S_IMODE(monitor.path.stat().st_mode) == 0o600
    assert monitor.stop()["total"]["threads"] == {"average": 5, "peak": 5}


@pytest.mark.parametrize("words", [("brief_children", 20, 0.03), ("brief_children", 2, 0.3), ("orphan", 0.6)])
def test_the_cpu_of_children_counts_once_however_they_end(here, words):
    target = start_case(here, *words)
    monitor = Monitor(here, "--pid", target.pid)
    target.send("\n")
    target.wait_for_lines("done")
    monitor.more_rows()
    assert 0.55 < total_of(monitor.stop(), "cpu_percent") / 100 < 0.85
    assert 0.5 < cpu_seconds(monitor.rows()) < 0.9


def test_disk_writes_are_those_that_the_kernel_counts(here):
    target = start_case(here, "writer", here.folder / "data", 20)
    monitor = Monitor(here, "--pid", target.pid)
    target.send("\n")
    written = int(target.wait_for_lines("done")[0].split()[1])
    monitor.more_rows()
    assert total_of(monitor.stop(), "disk_write_bytes_per_second") == pytest.approx(
        written, rel=0.25, abs=1e6
    )


def test_samples_keep_their_times_after_a_delay(here):
    monitor = Monitor(here, "--pid", start_case(here, "idle").pid, "--interval", "0.25")
    os.kill(monitor.process.pid, signal.SIGSTOP)
    here.run("sleep", "0.6")
    os.kill(monitor.process.pid, signal.SIGCONT)
    monitor.more_rows(8)
    lateness = [float(row["Elapsed (s)"]) % 0.25 for row in monitor.rows()[-6:]]
    assert min(lateness) < 0.05


def test_it_ends_with_its_target_and_logs_no_zeros(here):
    target = start_case(here, "idle")
    monitor = Monitor(here, "--pid", target.pid)
    os.kill(target.pid, signal.SIGKILL)  # It stays a zombie.
    assert monitor.process.wait() == 0
    assert all(float(row["RAM (MB)"]) > 1 for row in monitor.rows())


def test_it_does_not_sit_out_a_long_interval_after_its_target(here):
    target = start_case(here, "idle")
    monitor = here.start(
        here.program, "monitor", "--pid", target.pid, "--interval", "1h", "--duration", "0", "--output", "-"
    )
    monitor.wait_for_lines("CPU")
    target.kill()
    assert monitor.wait() == 0
    assert "ended before the first interval" in monitor.stderr
    assert "At the start: RAM" in monitor.stderr


def test_a_process_that_takes_over_the_pid_is_not_measured(lab):
    login = lab.on("login")
    target = login.start("sh", "-c", '"$@"; echo gone', "sh", *case(login, "idle"))
    pid = int(target.ready()[0])
    monitor = Monitor(login, "--pid", pid)
    viewer = login.output("pgrep", "-x", "ranktop")
    login.run("kill", "-STOP", viewer).checked()
    login.run("kill", pid).checked()
    target.wait_for_lines("gone")
    successor = (
        f"echo {pid - 1} >/proc/sys/kernel/ns_last_pid; setpriv --reuid user1 sleep 60 >&- 2>&- & echo $!"
    )
    assert int(lab.as_root("login", successor)) == pid
    rows = len(monitor.rows())
    for entry in monitor.process.tree():  # What took it to its host has stopped with it.
        with contextlib.suppress(ProcessLookupError):
            os.kill(entry.pid, signal.SIGCONT)
    assert monitor.process.wait() == 0
    assert len(monitor.rows()) <= rows + 1
    lab.as_root("login", f"kill {pid}")


def test_a_kill_leaves_whole_rows(here):
    monitor = Monitor(here, "--pid", start_case(here, "idle").pid)
    seen = monitor.rows()
    monitor.process.kill()
    assert monitor.rows()[: len(seen)] == seen
    assert monitor.path.read_text().endswith(",1,1\n")


def test_a_terminal_shows_a_bar_and_then_only_the_summary(here):
    terminal = here.terminal(
        here.program,
        "monitor",
        "--pid",
        start_case(here, "idle").pid,
        "--interval",
        "0.1",
        "--duration",
        "10m",
    )
    assert "of 10m" in terminal.wait_for("CPU 0%")
    terminal.press("C-c")
    assert terminal.wait_for_exit() == 0
    assert "AVERAGE" in terminal.screen()
    assert "of 10m" not in terminal.screen()


def test_a_name_finds_the_process_inside_its_shell_and_not_its_log_reader(lab):
    login = lab.on("login")
    login.start("tail", "-f", login.write("app.py.log", ""))
    pid = int(login.start("sh", "-c", '"$@"; :', "sh", *case(login, "idle", "my/app.py")).ready()[0])
    for choice in (("--pid", "auto"), ("--name", "idle my/app"), ("--pid", "auto", "--name", "app.py")):
        assert [rank["pid"] for rank in login.json("monitor", *choice, *QUICK)["ranks"]] == [pid]


def test_a_name_that_is_unknown_or_ambiguous_is_an_error_and_loses_no_file(lab):
    login = lab.on("login")
    kept = login.write("kept.csv", "earlier results\n")
    unknown = login.ranktop("monitor", "--pid", "auto", "--output", kept, "--plot", "new.svg").checked(1)
    assert "no process of yours on this host is named 'app.py'" in unknown.stderr
    assert kept.read_text() == "earlier results\n"
    assert not (login.folder / "new.svg").exists()

    pids = [login.start(*case(login, "idle", "twin")).ready()[0] for _ in range(2)]
    ambiguous = login.ranktop("monitor", "--name", "twin").checked(1).stderr
    assert "ambiguous" in ambiguous
    assert all(f"{pid} (" in ambiguous for pid in pids)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        *((("--interval", value), 2, "--interval") for value in ("0", "-1", "nan", "inf", "soon", "")),
        (("--duration", "-5"), 2, "--duration"),
        (("--host-pid", "x"), 2, "--host-pid"),
        (("--per-rank",), 2, "add --output"),
        (("--plot", "a.png"), 2, "SVG"),
        (("--output", "a", "--plot", "./a"), 2, "named for two results"),
        (("--pid", "1"), 2, "only one of them"),
        (("--output", "nowhere/a.csv"), 1, "cannot write nowhere/a.csv"),
        (("--output", "."), 1, "Is a directory"),
        (("--output", "/dev/full"), 1, "No space left"),
        (("--plot", "nowhere/a.svg"), 1, "cannot write nowhere/a.svg"),
        (("--spy", "--spy-output", "nowhere/a.svg"), 1, "cannot write nowhere/a.svg"),
    ],
)
def test_bad_input_is_found_before_anything_starts(here, arguments, status, words):
    assert words in here.ranktop("monitor", *arguments, "--", "touch", "started").checked(status).stderr
    assert not list(here.folder.iterdir())


@pytest.mark.parametrize("interval", ["0.1", "1h"])
def test_a_command_is_measured_from_start_to_end_and_gives_its_status(here, interval):
    command = case(here, "work", 0.6, 80, 7)
    outcome = here.ranktop("monitor", "--interval", interval, "--output", "use.csv", "--", *command).checked(
        7
    )
    assert outcome.stdout.startswith("worked")
    assert "Exit status 7" in outcome.stdout
    rows = read_rows(here.folder / "use.csv")
    assert 80 < max(float(row["RAM (MB)"]) for row in rows) < 120
    assert 0.45 < cpu_seconds(rows) < 1.2


def test_a_command_has_our_streams_and_the_usual_statuses(here):
    assert (
        here.run(here.program, "monitor", "--", "cat", stdin="typed\n").checked().stdout.startswith("typed\n")
    )
    here.ranktop("monitor", "--spy", "--", "true").checked()
    here.ranktop("monitor", "--", "sh", "-c", "kill -9 $$").checked(137)
    assert (
        "cannot run no-such-program" in here.ranktop("monitor", "--", "no-such-program").checked(127).stderr
    )
    here.ranktop("monitor", "--", here.write("plain", "")).checked(126)
    signals = ("grep", "^Sig[BI]", "/proc/self/status")
    assert here.ranktop("monitor", "--", *signals).stdout.startswith(here.output(*signals))


def test_signals_are_passed_to_a_command_and_measuring_goes_on(here):
    monitor = Monitor(here, "--", *case(here, "signal_counter"))
    monitor.process.ready()
    os.kill(monitor.process.pid, signal.SIGINT)
    monitor.process.wait_for_lines("interrupt 1")
    monitor.more_rows()
    os.kill(monitor.process.pid, signal.SIGTERM)
    assert monitor.process.wait() == 1


def test_ctrl_c_reaches_a_command_once(here):
    terminal = here.terminal(here.program, "monitor", "--quiet", "--", *case(here, "signal_counter"))
    terminal.wait_for("ready")
    terminal.press("C-c")
    terminal.wait_for("interrupt 1")
    terminal.press("Enter")
    assert terminal.wait_for_exit() == 1


def test_spy_draws_the_same_run_and_names_stay_text(here):
    name = "</text><script>alert(1)</script>&\x1b[31m"
    target = start_case(here, "idle", name)
    outcome = here.ranktop(
        "monitor", "--pid", target.pid, "--interval", "0.2", "--duration", "1", "--spy", "--plot", "use.svg"
    )
    assert "\x1b" not in outcome.checked().stdout + outcome.stderr
    assert "rest" in "".join(ET.parse(here.folder / "pyspy_profile.svg").getroot().itertext())
    plot = ET.parse(here.folder / "use.svg").getroot()
    assert "<script>alert(1)" in "".join(plot.itertext())
    assert not plot.findall(".//{*}script")
    assert {"CPU", "Memory", "Threads"} <= {text.text for text in plot.findall(".//{*}text")}


def heavy_job(host):
    hosts = ("-H", "node01:2,node02:2")
    return [*tools.mpi("openmpi4").command(4, *hosts), *case(host, "heavy_rank", "OMPI_COMM_WORLD_RANK", 2)]


def test_a_job_across_hosts_has_a_row_and_a_share_for_each_rank(lab):
    login = lab.on("login")
    login.start(*heavy_job(login)).ready(4)
    summary = login.json("monitor", "--name", "heavy_rank", *QUICK, "--per-rank", "--output", "ranks.csv")
    rows = read_rows(login.folder / "ranks.csv")
    assert [(row["Rank"], row["Host"]) for row in rows[:4]] == [
        ("0", "node01"),
        ("1", "node01"),
        ("2", "node02"),
        ("3", "node02"),
    ]
    memory = [rank["ram_bytes"] for rank in summary["ranks"]]
    assert [figures["outlier"] for figures in memory] == [None, None, "high", None]
    assert sum(figures["share"] for figures in memory) == pytest.approx(1, abs=1e-4)
    assert sum(figures["average"] for figures in memory) == pytest.approx(
        summary["total"]["ram_bytes"]["average"]
    )
    text = login.ranktop("monitor", *QUICK).checked().stdout
    assert [line.split()[0] for line in text.splitlines() if "RAM high" in line] == ["2"]


@pytest.mark.parametrize("launch", ["srun", "exec mpirun"])
def test_a_command_that_launches_a_job_is_measured_on_all_hosts(lab, launch):
    login = lab.on("login")
    command = {
        "srun": ["srun", "-N2", "-n4", *case(login, "idle")],
        "exec mpirun": ["sh", "-c", 'sleep 0.5; exec "$@"', "sh", *heavy_job(login)],
    }[launch]
    Monitor(login, "--", *command).row_with({"Ranks": "4", "Threads": "4"})


def test_a_host_that_is_cut_off_is_named_and_the_others_go_on(lab):
    login = lab.on("login")
    login.start(*heavy_job(login)).ready(4)
    monitor = Monitor(login, "--timeout", "3")
    monitor.row_with({"Ranks": "4"})
    faults.cut_link(lab, "node02")
    monitor.row_with({"Ranks": "2"})
    causes = [problem["cause"] for problem in monitor.stop()["problems"]]
    assert sum("cannot reach node02" in cause for cause in causes) == 1


def test_a_rank_whose_memory_map_is_locked_costs_only_its_pss(lab):
    login = lab.on("login", "root")
    require(os.path.exists("/dev/loop-control"), "this kernel has no loop devices")
    make = f"truncate -s 8M /tmp/disk; {require_program('mkfs.ext4')} -q /tmp/disk; mkdir /tmp/frozen"
    lab.as_root("login", f"{make}; mount -o loop /tmp/disk /tmp/frozen")
    lab.cleanup.callback(lab.as_root, "login", "umount --lazy /tmp/frozen")
    job = login.start(
        "python3", login.targets / "locked_map.py", "/tmp/frozen", env={"OMPI_COMM_WORLD_RANK": 1}
    )
    lab.cleanup.callback(lab.as_root, "login", "fsfreeze --unfreeze /tmp/frozen || true")
    pid = job.ready()[0].split()[-1]
    wait_until(lambda: login.output("cut", "-d", " ", "-f3", f"/proc/{pid}/stat") == "D", "it to block")
    row = Monitor(login, "--pid", pid).more_rows(5)
    assert (row["PSS (MB)"], row["Threads"]) == ("", "2")


def test_neither_a_recording_nor_a_source_file_is_written_over(here):
    (pid,) = here.start("sh", "-c", "echo ready $$; exec sleep 600").ready()
    here.ranktop("record", "--pid", pid, "--duration", "0.1", "--out", "night").checked()
    here.write("solver.c", "int main() {}")
    for flag, name in [("--output", "night"), ("--plot", "night"), ("--plot", "solver.c")]:
        before = (here.folder / name).read_bytes()
        ran = here.ranktop("monitor", "--pid", pid, "--duration", "0.1", flag, name).checked(1)
        assert "left as it is" in ran.stderr
        assert (here.folder / name).read_bytes() == before
    for _ in range(2):
        here.ranktop(
            "monitor", "--pid", pid, "--duration", "0.2", "--interval", "0.1", "--plot", "plot"
        ).checked()


def test_a_recording_gives_the_same_rows(here):
    *pids, _ = map(int, here.start(*case(here, "family")).ready()[0].split())
    here.ranktop(
        "record", "--pid", pids[0], "--out", "run.rec", "--refresh", "0.1", "--duration", "1"
    ).checked()
    here.ranktop("monitor", "--from", "run.rec", "--output", "use.csv").checked()
    assert {row["Threads"] for row in read_rows(here.folder / "use.csv")} == {"5"}
