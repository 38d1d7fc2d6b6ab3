#!/usr/bin/env python3
"""Runs `ranktop demo` in tmux, and draws its screen as an SVG for the README."""

import argparse
import itertools
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from xml.sax.saxutils import escape

CHECKOUT = Path(__file__).resolve().parents[1]
COLUMNS, ROWS = 104, 20
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 20, 14
FOREGROUND, BACKGROUND = "#d7dae0", "#181a1f"
FONTS = "ui-monospace,'DejaVu Sans Mono',Menlo,Consolas,monospace"
DEADLINE_SECONDS = 90

# Fonts leave gaps between these, so they are drawn. Each path starts at the cell's top left corner.
BORDERS = {
    "─": "m0 10h9",
    "│": "m4.5 0v20",
    "╭": "m4.5 20v-5.5q0-4.5 4.5-4.5",
    "╮": "m4.5 20v-5.5q0-4.5-4.5-4.5",
    "╰": "m4.5 0v5.5q0 4.5 4.5 4.5",
    "╯": "m4.5 0v5.5q0 4.5-4.5 4.5",
    "╌": "m2 10h5",
}


@dataclass(frozen=True)
class Style:
    colour: str = FOREGROUND
    background: str | None = None
    bold: bool = False


def colour_of(number: int) -> str:
    """One of the 256 colours past the first 16, which the screen does not use."""
    if number >= 232:
        return "#" + f"{8 + 10 * (number - 232):02x}" * 3
    levels = (0, 95, 135, 175, 215, 255)
    return "#" + "".join(f"{levels[(number - 16) // step % 6]:02x}" for step in (36, 6, 1))


def restyled(style: Style, parameters: str) -> Style:
    codes = (int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if code in (38, 48):
            _, number = next(codes), next(codes)
            colour = colour_of(number)
            style = replace(style, colour=colour) if code == 38 else replace(style, background=colour)
        elif code == 0:
            style = Style()
        elif code in (1, 22):
            style = replace(style, bold=code == 1)
        elif code == 39:
            style = replace(style, colour=FOREGROUND)
        elif code == 49:
            style = replace(style, background=None)
    return style


def styled_runs(capture: str) -> Iterator[tuple[int, int, str, Style]]:
    """The column, row, text and style of each run. A style lasts across lines, as tmux writes them."""
    style = Style()
    for row, line in enumerate(capture.splitlines()):
        column = 0
        for match in re.finditer(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
            if match[2] is None:
                style = restyled(style, match[1])
                continue
            yield column, row, match[2], style
            column += len(match[2])


def shapes(column: int, row: int, text: str, style: Style) -> Iterator[str]:
    left, top = column * CELL_WIDTH, row * CELL_HEIGHT
    if style.background:
        size = f'width="{len(text) * CELL_WIDTH}" height="{CELL_HEIGHT}"'
        yield f'<rect x="{left}" y="{top}" {size} fill="{style.background}" shape-rendering="crispEdges"/>'
    borders = [f"M{left + at * CELL_WIDTH} {top}{BORDERS[c]}" for at, c in enumerate(text) if c in BORDERS]
    if borders:
        yield f'<path d="{"".join(borders)}" stroke="{style.colour}" fill="none"/>'
    weight = ' font-weight="bold"' if style.bold else ""
    # Each word is placed by itself, so that a font of another width cannot shift the columns.
    for word in re.finditer(f"[^ {''.join(BORDERS)}]+", text):
        place = f'x="{left + word.start() * CELL_WIDTH}" y="{top + 15}"'
        length = f'textLength="{len(word[0]) * CELL_WIDTH}"'
        yield f'<text {place} {length} fill="{style.colour}"{weight}>{escape(word[0])}</text>'


def svg_of(capture: str) -> str:
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {height}" role="img">',
        "<title>ranktop demo: three ranks wait in an all-reduce for one that cannot open a file</title>",
        f'<rect width="{width}" height="{height}" rx="10" fill="{BACKGROUND}"/>',
        f'<g transform="translate({MARGIN} {MARGIN})" font-family="{FONTS}" font-size="15">',
        *itertools.chain.from_iterable(itertools.starmap(shapes, styled_runs(capture))),
        "</g></svg>",
    ]
    return "\n".join(lines) + "\n"


def wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"gave up waiting for {what}")
        time.sleep(0.1)


def capture_demo(program: Path, options: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:

        def tmux(*words: str) -> str:
            command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket", *words]
            return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", timeout=10).stdout

        def demo_has_its_verdict() -> bool:
            screen = tmux("capture-pane", "-p")
            if tmux("display-message", "-p", "#{pane_dead}").strip() != "0":
                raise SystemExit(f"the demo ended early:\n{screen.strip()}")
            return "HUNG" in screen and screen.count("still ") == 2

        tmux(
            *("start-server", ";", "set-option", "-g", "status", "off", ";"),
            *("set-option", "-g", "remain-on-exit", "on", ";"),
            *("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS)),
            *(
                "env",
                "-u",
                "NO_COLOR",
                "LC_ALL=C.UTF-8",
                "TERM=tmux-256color",
                str(program),
                "demo",
                *options,
            ),
        )
        try:
            wait_for(demo_has_its_verdict, "the verdict on the demo's job")
            return tmux("capture-pane", "-p", "-e", "-N")
        finally:
            tmux("kill-server")  # The demo cleans up when its terminal goes.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=CHECKOUT / "build" / "ranktop")
    parser.add_argument("--output", type=Path, default=CHECKOUT / "docs" / "demo.svg")
    parser.add_argument("options", nargs="*", help="for the demo, after --")
    arguments = parser.parse_args()
    capture = capture_demo(arguments.program.resolve(), arguments.options)
    arguments.output.write_text(svg_of(capture), encoding="utf-8")


if __name__ == "__main__":
    main()
