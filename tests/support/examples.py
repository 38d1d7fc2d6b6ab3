"""Typing the manual's examples into a terminal in the lab, as its reader would."""

import dataclasses
import os
import re
import signal
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from support import dist, manual, tools
from support.host import Host, Word
from support.needs import require_program
from support.waiting import wait_until

_COLUMNS, _ROWS = 110, 400


class Reader:
    """A user who has ranktop, mpirun and a Python with PyTorch on PATH."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.stand_ins: dict[str, str] = {}  # what the manual writes, and what it is in the lab
        self.files: list[Path] = []  # what each page finds in its folder
        self.prefix: Sequence[Word] = ()  # the words that go before each command
        self.faults: list[str] = []
        self._python = Path(tools.torch_python()).parents[1]
        host.output("mkdir", "bin")
        host.output("ln", "-s", require_program("mpirun.openmpi"), "bin/mpirun")
        require_program("jq")
        self.env: Mapping[str, Word] = {
            "PATH": f"{host.program.parent}:{host.folder}/bin:{self._python}/bin:/usr/bin:/bin",
            "PYTHONPATH": dist.package(host),
            "OMP_NUM_THREADS": 1,
        }
        host.write(".bashrc", f"PATH={self.env['PATH']}\n")

    def follow(self, scene: str) -> None:
        """Runs the scene's examples: the pages side by side, each in order and in its own folder."""
        blocks = [block for block in manual.blocks() if block.scene == scene]
        pages = [list(page) for _, page in groupby(blocks, lambda block: block.page)]
        assert pages, f"no example is marked 'run: {scene}'"
        with ThreadPoolExecutor(len(pages)) as pool:
            for faults in pool.map(lambda page: list(self._faults(page)), pages):
                self.faults += faults

    def _faults(self, page: list[manual.Block]) -> Iterator[str]:
        folder = Path(self.host.output("mktemp", "-d", "-p", self.host.folder, "XXX"))
        place = dataclasses.replace(self.host, folder=folder)
        for file in self.files:
            place.output("cp", file, ".")
        for block in page:
            if name := block.settings.get("file"):
                place.write(name, self._for_lab(block.text))
                continue
            for command in block.commands():
                text = self._for_lab(command.text)
                if text.startswith("#!"):
                    status, output = self._submit(place, text)
                else:
                    status, output = self._type(place, text, "interrupt" in block.settings)
                output = self._for_manual(output, folder)
                if status != command.status:
                    yield f"{block}: exit {status}, not {command.status}\n$ {command.text}\n{output}"
                elif command.shown and not manual.has_shape(output, command.shown):
                    yield f"{block}: the output is now\n$ {command.text}\n{output}"

    def _type(self, place: Host, command: str, interrupt: bool) -> tuple[int, str]:
        """A command that opens a screen is left with `q`, and one that is to be interrupted gets SIGINT."""
        words = [*self.prefix, "bash", "-o", "pipefail", "-c", command]
        terminal = place.terminal(*words, env=self.env, columns=_COLUMNS, rows=_ROWS)

        def has_ended() -> bool:
            state = terminal.variable("?pane_dead,dead,#{?alternate_on,screen,lines}")
            if state == "screen" and "q quit" in terminal.screen():
                terminal.press("q")
                return True
            if state == "lines" and interrupt and terminal.screen().strip():
                os.kill(
                    next(entry.pid for entry in terminal.tree() if entry.name == "ranktop"), signal.SIGINT
                )
                return True
            return state == "dead"

        wait_until(has_ended, lambda: f"the end of '{command}':\n{terminal.screen().rstrip()}")
        status = terminal.wait_for_exit()
        return status, terminal.tmux("capture-pane", "-p", "-J", "-S", "-").strip("\n")

    def _submit(self, place: Host, script: str) -> tuple[int, str]:
        """The status is that of the script's command in the background, if the rest succeeds."""
        path = place.write("job.sh", f"{script}[ $? = 0 ] && wait $!\n")
        job = place.output("sbatch", "--parsable", "--output=job.out", path, env=self.env)
        ending = r"(?s)JobState=(?:COMPLETED|FAILED).*? ExitCode=(\d+)"
        ended = wait_until(lambda: re.search(ending, place.output("scontrol", "show", "job", job)), script)
        return int(ended[1]), (place.folder / "job.out").read_text()

    def _for_lab(self, text: str) -> str:
        for written, real in self.stand_ins.items():
            text = text.replace(written, real)
        return text

    def _for_manual(self, output: str, folder: Path) -> str:
        for real in (folder, self.host.folder):
            output = output.replace(str(real), "/home/user1")
        output = re.sub(r".*plm:rsh: Warning: setpgid.*\n", "", output)  # a harmless race in Open MPI 4
        return re.sub(r"(?m) +$", "", output.replace(str(self._python), "/opt/conda"))


@contextmanager
def reading(host: Host) -> Iterator[Reader]:
    """Fails at the end, with every example that went wrong and what it printed."""
    reader = Reader(host)
    yield reader
    assert not reader.faults, "\n\n".join(reader.faults)
