"""Programs whose time is known to go to certain functions. The first argument names the case."""

import ctypes
import hashlib
import os
import subprocess
import sys
import threading
import time


def ready():
    os.write(1, f"ready {os.getpid()}\n".encode())


def compute_for(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def compute():
    compute_for(0.03)


def rest():
    time.sleep(0.07)


def phases():
    """30% in `compute` and 70% in `rest`, in a loop that a profiler could fall into step with."""
    ready()
    while True:
        compute()
        rest()


def in_python():
    while True:
        pass


def outside_python():
    while True:
        hashlib.pbkdf2_hmac("sha256", b"", b"", 1 << 30)


def asleep():
    time.sleep(3600)


def threads():
    for work in (outside_python, in_python):
        threading.Thread(target=work, name=f"{work.__name__}-17").start()
    ready()
    asleep()


def child():
    ready()
    asleep()


def parent():
    """Has a child from the start, and another after each line on its input."""
    subprocess.Popen([sys.executable, __file__, "child"])
    for _ in sys.stdin:
        subprocess.Popen(["sleep", "3600"])


def markup():
    scope = {"child": child}
    exec(
        compile("def named():\n    child()", "/=1+1;]]><script>alert(1)</script\n\x1b\uffff&'\".py", "exec"),
        scope,
    )
    named = scope["named"]
    named.__code__ = named.__code__.replace(co_name='=cmd;<img src="x" onerror="alert(2)">')
    if sys.version_info >= (3, 11):
        named.__code__ = named.__code__.replace(co_qualname=named.__code__.co_name)
    named()


def recompile():
    """Makes and frees functions, whose code takes the same addresses again: `a` only ever calls `in_a`."""
    scope = {"in_a": lambda: None, "in_b": lambda: None}
    for name in "ab":
        exec(f"def in_{name}():\n    for _ in range(3000):\n        pass", scope)
    ready()
    while True:
        for name in "ab":
            exec(f"def {name}():\n    in_{name}()", scope)
            scope.pop(name)()


def in_c():
    library = ctypes.CDLL(sys.argv[2])
    ready()
    library.crunch()


def own_work(rank):
    time.sleep(0.09 if rank == 1 else 0.03)


def uneven_mpi():
    """Rank 1 works three times as long as the others, which wait for it two thirds of the time."""
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    world.Barrier()
    ready()
    while True:
        own_work(world.rank)
        world.Barrier()


def shared_work():
    asleep()


def extra_work():
    asleep()


def odd_one_out():
    """The rank that the variable of the second argument numbers 2 is elsewhere."""
    ready()
    if os.environ[sys.argv[2]] == "2":
        extra_work()
    else:
        shared_work()


globals()[sys.argv[1]]()
