"""Where the library and the program are: in a wheel, a checkout or an installation."""

from __future__ import annotations

import os
import sys

_PACKAGE = os.path.dirname(os.path.realpath(__file__))


def find(variable: str, names: tuple[str, ...], below: tuple[str, ...]) -> str:
    """What `variable` names; else such a file nearby; else the first name, for the system to search."""
    if named := os.environ.get(variable):
        return named
    folders = [_PACKAGE, *(os.path.join(_PACKAGE, folder) for folder in below)]
    site = os.path.dirname(_PACKAGE)
    checkout = os.path.dirname(site)
    if os.path.isfile(os.path.join(checkout, "src", "dist", "CMakeLists.txt")):
        folders.append(os.path.join(checkout, os.environ.get("RANKTOP_BUILD_DIR") or "build"))
    # `pip install --target` puts programs in the package's parent, and the others in PREFIX of
    # PREFIX/lib/pythonX.Y/site-packages.
    prefixes = [site, os.path.normpath(os.path.join(site, "../../..")), sys.prefix]
    if os.path.basename(site) not in ("site-packages", "dist-packages"):
        del prefixes[1]
    folders += [os.path.join(prefix, folder) for prefix in prefixes for folder in below]
    paths = (os.path.join(folder, name) for folder in folders for name in names)
    return next(filter(_is_trusted_file, paths), names[0])


def _is_trusted_file(path: str) -> bool:
    """The folders above the package may be shared, as /tmp is."""
    return os.path.isfile(path) and os.stat(path).st_uid in (0, os.geteuid(), os.stat(_PACKAGE).st_uid)


def library() -> str:
    return find("RANKTOP_LIBRARY", ("libranktop.so.1", "libranktop.so"), ("lib", "lib64"))


def program() -> str:
    return find("RANKTOP", ("ranktop",), ("bin",))
