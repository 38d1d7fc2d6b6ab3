"""The README and the pages under docs/: their links, and their examples with the comments that mark them.

docs/development.md says how an example is marked.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from support import tools

PAGES = [tools.CHECKOUT / "README.md", *sorted((tools.CHECKOUT / "docs").rglob("*.md"))]

_BLOCK = re.compile(r"(?ms)^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```$")
_NUMBER = r"(?<!rank )(?<!\d)\d+(?:[.,:]\d+)*(?: ?(?:[kKMGT]?i?B|[mu]?s)\b)?"


@dataclass(frozen=True)
class Command:
    text: str
    status: int
    shown: list[str] | None  # what the page says that it prints


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    mark: str
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page.relative_to(tools.CHECKOUT)}:{self.line}"

    @property
    def scene(self) -> str | None:
        return self.mark.split()[1] if self.mark.startswith("run: ") else None

    @property
    def settings(self) -> dict[str, str]:
        return {name: value for name, _, value in (word.partition("=") for word in self.mark.split()[2:])}

    def commands(self) -> list[Command]:
        """Each line of an `sh` block, or each prompt of a `console` block. A script is one command."""
        found: list[tuple[str, list[str] | None]]
        if self.language == "console":
            parts = [part.rstrip("\n").split("\n") for part in re.split(r"(?m)^\$ ", self.text)[1:]]
            found = [(command, shown or None) for command, *shown in parts]
        elif self.text.startswith("#!"):
            found = [(self.text, None)]
        else:
            found = [(line, None) for line in self.text.replace("\\\n", "").splitlines() if line]
        statuses = self.settings["exit"].split(",") if "exit" in self.settings else ["0"] * len(found)
        return [Command(text, int(code), shown) for (text, shown), code in zip(found, statuses, strict=True)]


def blocks() -> list[Block]:
    return [
        Block(page, match.string.count("\n", 0, match.start()) + 1, match[1] or "", match[2], match[3])
        for page in PAGES
        for match in _BLOCK.finditer(page.read_text())
    ]


def prose(page: Path) -> str:
    return _BLOCK.sub("", page.read_text())


def code_spans(text: str) -> list[str]:
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each link within the checkout."""
    targets = (link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in link)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


def anchors(page: Path) -> set[str]:
    """As GitHub makes them of headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def ranktop_calls(line: str) -> Iterator[list[str]]:
    """The arguments of each call of ranktop in a line of shell."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    arguments: list[str] | None = None
    for word in [*lexer, ";"]:
        if word.startswith("$("):
            yield from ranktop_calls(word[2:])
        elif word and not word.strip("();<>|&"):
            if arguments is not None:
                yield arguments
            arguments = None
        elif arguments is not None:
            arguments.append(word)
        elif re.fullmatch(r"(\S*(bin|build|\.)/)?ranktop", word):
            arguments = []


def _shape(line: str) -> str:
    """Without what varies from run to run: figures other than a rank's number, bars, and widths."""
    return " ".join(re.sub(r"[▁-▏░╌]+", " ", re.sub(_NUMBER, "0", line)).split())


def _with_gaps(shape: str) -> str:
    return re.escape(shape).replace(r"\ \.\.\.", "(?: .*)?").replace(r"\.\.\.", ".*")


def has_shape(output: str, shown: list[str]) -> bool:
    """A line of `...` stands for any lines, and within a line for any text or none."""
    pattern = "".join(
        r"(?:.*\n)*" if shape == "..." else _with_gaps(shape) + "\n" for shape in map(_shape, shown) if shape
    )
    return bool(
        re.fullmatch(pattern, "".join(f"{shape}\n" for shape in map(_shape, output.split("\n")) if shape))
    )
