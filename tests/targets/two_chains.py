"""Alternates the chains a0..a9 and b0..b9 as fast as it can.

With the argument "release", each ends outside the GIL. With "through_c", every call passes through C.
"""

import ctypes
import functools
import os
import sys

leaf = ctypes.CDLL(None).getpid if sys.argv[1] == "release" else int
for chain in "ab":
    for level in range(10):
        name, callee = f"{chain}{level}", f"{chain}{level + 1}" if level < 9 else "leaf"
        exec(f"def {name}():\n    {callee}()")
        if sys.argv[1] == "through_c":
            globals()[name] = functools.partial(globals()[name])


def main(first, second):
    os.write(1, b"ready\n")
    while True:
        first()
        second()


main(globals()["a0"], globals()["b0"])
