"""Parks threads in awkward places, then prints "ready" and its own view of them as JSON."""

import asyncio
import json
import os
import sys
import threading
import time

never = threading.Lock()
never.acquire()
parked = set()


def park(*_):
    parked.add(threading.get_ident())
    never.acquire()


def long_signature(
    first,
    second=2,
):
    return park(
        first,
        second,
    )


class Net:
    def forward(self):
        def inner():
            return [long_signature(x) for x in range(1)]

        return list(map(lambda _: inner(), [1]))  # noqa: C417


class Built:
    def __init__(self, wait):
        if wait:
            park()


def construct():
    # From 3.13 a warm call of a class runs through a frame that Python hides.
    for count in range(200):
        Built(count == 199)


def generate():
    yield 1
    yield park()


def delegate():
    yield from generate()


async def awaited():
    park()


async def awaiting():
    await awaited()


def größe():
    def 計算():
        def 𠮷():
            park()

        𠮷()

    計算()


def handle():
    try:
        raise ValueError
    except ValueError:
        park()


def far_lines():
    source = "def far():\n" + "\n" * 400 + "    x = 1\n" * 300 + "\n" * 70000 + "    park()\nfar()\n"
    exec(compile(source, "<generated>", "exec"), {"park": park})


class WithDict(threading.Thread):
    def run(self):
        vars(self)
        self.name = "renamed"
        park()


def describe(frame):
    frames = []
    while frame:
        code = frame.f_code
        frames.append(
            [code.co_name, getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno]
        )
        frame = frame.f_back
    return frames[::-1]


def view():
    frames = sys._current_frames()
    return {
        thread.name: {"tid": getattr(thread, "native_id", None), "frames": describe(frames[thread.ident])}
        for thread in threading.enumerate()
        if thread.ident in parked
    }


def report(count):
    earlier = None
    while len(parked) < count or earlier != view():
        earlier = view()
        time.sleep(0.02)
    os.write(1, f"ready {json.dumps(earlier)}\n".encode())


def main():
    work = {
        "method": Net().forward,
        "constructor": construct,
        "generator": lambda: list(delegate()),
        "coroutine": lambda: asyncio.new_event_loop().run_until_complete(awaiting()),
        "wörker-計算-𠮷": größe,
        "handler": handle,
        "far": far_lines,
    }
    for name, target in work.items():
        threading.Thread(target=target, name=name, daemon=True).start()
    WithDict(daemon=True).start()
    threading.Thread(target=report, args=(len(work) + 2,), name="reporter", daemon=True).start()
    Net().forward()


main()
