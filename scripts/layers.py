"""Checks the #include lines of src/ against layers.toml."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

Table = dict[str, list[str]]

TABLE: Table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())

_INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def reachable(layer: str, table: Table) -> set[str]:
    return {layer}.union(*(reachable(below, table) for below in table[layer]))


def violations(source_root: Path, table: Table) -> Iterator[str]:
    """One message for each include that the table forbids, and for each file in no layer."""
    for path in sorted(source_root.rglob("*")):
        if path.suffix not in (".c", ".cpp", ".h", ".hpp", ".inc"):
            continue
        name, layer = path.relative_to(source_root.parent), path.relative_to(source_root).parts[0]
        if layer not in table:
            yield f"{name}: {layer} is not in layers.toml"
            continue
        allowed = reachable(layer, table)
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            included = _INCLUDE.match(line)
            other = included and _layer_of(included[1], path, source_root)
            if other and other not in allowed:
                yield f"{name}:{number}: {layer} may not include {other}"


def _layer_of(header: str, includer: Path, source_root: Path) -> str | None:
    """None for a header that is not the project's."""
    for folder in (includer.parent, source_root):
        path = (folder / header).resolve()
        if path.is_file():
            return path.relative_to(source_root).parts[0] if path.is_relative_to(source_root) else header
    return None
