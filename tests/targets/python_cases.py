"""Hard cases for the reader. The first argument names one; each prints "ready" once it is in place."""

import atexit
import ctypes
import mmap
import os
import select
import signal
import sys
import threading
import time

libc = ctypes.CDLL(None, use_errno=True)


def say(text):
    os.write(1, f"{text}\n".encode())


def rest():
    say(f"ready {os.getpid()}")
    time.sleep(3600)


def start(target, name):
    thread = threading.Thread(target=target, name=name, daemon=True)
    thread.start()
    return thread


def deep(levels=5000):
    sys.setrecursionlimit(10000)
    return deep(levels - 1) if levels > 1 else rest()


def crowd():
    for number in range(300):
        start(threading.Event().wait, f"worker-{number}")
    rest()


def pair():
    start(threading.Event().wait, "second")
    rest()


def hold_gil():
    start(threading.Event().wait, "second")
    time.sleep(0.05)
    say("ready")
    ctypes.PyDLL(None).sleep(3600)


def spin_in_c():
    lock = ctypes.c_int()
    libc.pthread_spin_init(ctypes.byref(lock), 0)
    libc.pthread_spin_lock(ctypes.byref(lock))
    say("ready")
    libc.pthread_spin_lock(ctypes.byref(lock))


def fork_in_c():
    start(threading.Event().wait, "only-in-parent")
    locked = ctypes.PyDLL(None)
    sys.setswitchinterval(1000)
    time.sleep(0.05)
    if locked.fork() == 0:
        line = f"ready {os.getpid()}\n".encode()
        locked.write(1, line, len(line))
        locked.sleep(3600)
    time.sleep(3600)


def subinterpreter():
    import _testcapi

    _testcapi.run_in_subinterp(
        "import os, time\ndef inside():\n os.write(1, b'ready\\n'); time.sleep(3600)\ninside()"
    )


def subinterpreter_in_thread():
    from concurrent import interpreters

    script = "import os, time\ndef inside():\n os.write(1, b'ready\\n'); time.sleep(3600)\ninside()"
    start(lambda: interpreters.create().exec(script), "second")
    rest()


def load_copy():
    ctypes.CDLL(sys.argv[2])
    rest()


def undumpable():
    libc.prctl(4, 0, 0, 0, 0)
    rest()


def poll(compute_seconds=0.0, timeout_ms=-1):
    """Calls epoll_wait as C would, with no retry."""
    epoll, events = select.epoll(), ctypes.create_string_buffer(64)
    say("ready")
    while True:
        end = time.monotonic() + compute_seconds
        while time.monotonic() < end:
            pass
        if libc.epoll_wait(epoll.fileno(), events, 1, timeout_ms) < 0:
            say("interrupted")


def poll_often():
    poll(0.001, 1)


def count_signals():
    """Spins, and answers each SIGUSR1."""
    signal.signal(signal.SIGUSR1, lambda *_: say("signal"))
    say("ready")
    while True:
        pass


def disk_wait():
    """posix_spawn holds its caller in state D until the child, which here opens a FIFO, calls exec."""
    os.mkfifo("gate")
    say("ready")
    os.posix_spawn("/bin/true", ["true"], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, "gate", os.O_RDONLY, 0)])


def block_readers():
    """Leaves a page of the thread's name to a userfaultfd that nobody serves."""
    name = threading.current_thread().name = "x" * 1_000_000
    page = (id(name) // 4096 + 1) * 4096
    faults = libc.syscall({"x86_64": 323, "aarch64": 282}[os.uname().machine], 0)
    api, register = (ctypes.c_uint64 * 3)(0xAA), (ctypes.c_uint64 * 4)(page, 4096, 1)
    if (
        libc.ioctl(faults, ctypes.c_ulong(0xC018AA3F), api)
        or libc.ioctl(faults, ctypes.c_ulong(0xC020AA00), register)
        or libc.madvise(ctypes.c_void_p(page), 4096, 4)
    ):
        say("ready unsupported")
    rest()


def through_c(levels=3):
    return list(map(through_c, [levels - 1])) if levels > 1 else rest()


def call_library():
    """Calls the function that the third argument names, in the library that the second does."""
    getattr(ctypes.CDLL(sys.argv[2]), sys.argv[3])()
    rest()


def map_copy():
    with open(sys.argv[2], "rb") as file, mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ):
        rest()


def wait_at_exit():
    """Waits in C while the interpreter ends, after it has let go of its threads."""
    ctypes.pythonapi.Py_AtExit(ctypes.CDLL(sys.argv[2]).wait_forever)


def wait_in_atexit():
    atexit.register(ctypes.CDLL(sys.argv[2]).wait_forever)


def recompile():
    """For each line of input, waits in a new function, which takes the addresses of the last."""
    for number in range(100, 1000):
        scope = {"say": say, "sys": sys}
        exec(f"def step_{number}():\n say('ready'); sys.stdin.readline()\nstep_{number}()", scope)
        scope.clear()


globals()[sys.argv[1]]()
