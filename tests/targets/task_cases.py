"""Suspended asyncio tasks. The first argument names a case; each prints "ready" and its own view of them."""

import asyncio
import collections.abc
import gc
import json
import os
import sys
import threading
import time
import types

loop = asyncio.new_event_loop()
asyncio.set_event_loop(loop)
kept = []


def say_ready(view=None):
    os.write(1, f"ready {json.dumps(view)}\n".encode())


def forever():
    kept.append(loop.create_future())
    return kept[-1]


async def leaf():
    await forever()


async def nested(levels):
    for _ in [1]:
        await (nested(levels - 1) if levels else leaf())


async def stream():
    try:
        yield 1
        await leaf()
    finally:
        await leaf()


async def consume():
    async for _ in stream():
        pass


async def close_early():
    items = stream()
    await items.__anext__()
    await items.aclose()


@types.coroutine
def generator_based():
    yield from leaf()


@types.coroutine
def bare_yield():
    unrelated = (number for number in [1, 2])
    for _ in unrelated:
        future = forever()
        future._asyncio_future_blocking = True
        yield future


class Awaitable:
    def __await__(self):
        return leaf().__await__()


class Foreign(collections.abc.Coroutine):
    """Stands for a coroutine that Cython made."""

    def __init__(self, inner):
        self.inner = inner

    def send(self, value):
        return self.inner.send(value)

    def throw(self, *error):
        return self.inner.throw(*error)

    def __await__(self):
        return self


async def wait_for(awaitable):
    await awaitable


async def finish():
    pass


def chain_of(awaited):
    """The function and line of each frame that Python itself finds under a task."""
    for prefix, link in [("cr", "await"), ("gi", "yieldfrom"), ("ag", "await")]:
        frame = getattr(awaited, prefix + "_frame", None)
        if frame:
            return [[frame.f_code.co_name, frame.f_lineno], *chain_of(getattr(awaited, f"{prefix}_{link}"))]
    if type(awaited).__name__ in ("async_generator_asend", "async_generator_athrow", "coroutine_wrapper"):
        return chain_of(gc.get_referents(awaited)[0])
    return []


def view_of(tasks):
    return [
        [task.get_name() if hasattr(task, "get_name") else "Task", chain_of(task._coro)] for task in tasks
    ]


def in_ended_thread():
    """A task whose thread is gone, and which never started."""
    thread = threading.Thread(target=lambda: kept.append(asyncio.new_event_loop().create_task(leaf())))
    thread.start()
    thread.join()
    return kept[-1]


async def varied():
    tasks = []
    for kind in (asyncio.Task, asyncio.tasks._PyTask, type("Custom", (asyncio.Task,), {})):
        awaitables = [Awaitable(), generator_based(), bare_yield(), asyncio.sleep(3600)]
        coroutines = [nested(3), consume(), close_early(), Foreign(leaf()), *map(wait_for, awaitables)]
        tasks += [kind(coroutine, loop=loop) for coroutine in coroutines]
        kept.extend(kind(done, loop=loop) for done in [finish(), Foreign(finish()), leaf()])
        kept[-1].cancel()
    if sys.version_info >= (3, 8):
        tasks[0].set_name("prefetch é")
    if sys.version_info >= (3, 12):
        tasks.append(asyncio.Task(nested(1), loop=loop, eager_start=True, name="eager"))
    for _ in range(3):
        await asyncio.sleep(0)
    tasks += [loop.create_task(leaf()), in_ended_thread()]
    say_ready(view_of(tasks))
    time.sleep(3600)


async def streaming():
    """It takes no view, as looking at a type can change it."""
    kept.extend(loop.create_task(coroutine) for coroutine in (consume(), close_early()))
    await asyncio.sleep(0)
    say_ready()
    time.sleep(3600)


async def crowd():
    kept.extend([loop.create_task(leaf()) for _ in range(5000)])
    await asyncio.sleep(0)
    say_ready()
    time.sleep(3600)


async def deep():
    kept.append(loop.create_task(nested(400)))
    await asyncio.sleep(0)
    say_ready()
    time.sleep(3600)


async def ping():
    await asyncio.sleep(0)


async def pong():
    await asyncio.sleep(0)


async def left():
    await ping()


async def right():
    await pong()


async def alternate():
    while True:
        await left()
        await right()


async def busy():
    kept.extend([loop.create_task(alternate()) for _ in range(20)])
    say_ready()
    while True:
        await loop.create_task(left())


loop.run_until_complete(globals()[sys.argv[1]]())
