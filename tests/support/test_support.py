"""The support code keeps the promises that would fail silently."""

import pytest

from support import process_table
from support.needs import Unavailable, require


def test_a_lack_skips_except_in_ci(monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    with pytest.raises(Unavailable, match="no tool"):
        require(False, "no tool")
    monkeypatch.setenv("CI", "true")
    with pytest.raises(AssertionError, match="no tool"):
        require(False, "no tool")


def test_orphans_in_other_sessions_are_ended(here):
    process = here.start("sh", "-c", "setsid sh -c 'echo ready $$; exec sleep 600' & read line")
    orphan = process_table.look_up(int(process.ready()[0]))
    process.send("\n")
    assert process.wait() == 0
    assert orphan.alive()
    here.cleanup.close()
    assert not orphan.alive()


def test_what_a_finished_command_left_running_is_ended(here):
    orphan = process_table.look_up(int(here.output("sh", "-c", "sleep 600 & echo $!")))
    assert orphan.alive()
    here.cleanup.close()
    assert not orphan.alive()


def test_a_program_that_ends_unready_shows_its_complaint(here):
    with pytest.raises(AssertionError, match="--- stderr\nbroken"):
        here.start("sh", "-c", "echo broken >&2").ready()


def test_a_terminal_passes_keys_sizes_and_the_exit_status(here):
    terminal = here.terminal(
        "sh", "-c", "stty size; read status; stty size; exit $status", columns=80, rows=24
    )
    terminal.wait_for("24 80")
    terminal.resize(100, 30)
    terminal.type("7")
    terminal.press("Enter")
    assert terminal.wait_for_exit() == 7
    terminal.wait_for("30 100")
