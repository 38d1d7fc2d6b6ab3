"""Rests while it handles an exception, with a thread, asyncio tasks and values of many types."""

import asyncio
import collections
import sys
import threading


class Point:
    __slots__ = ("x",)


class Model:
    def __init__(self):
        self.step = 3


async def wait(future):
    await future


def rest(numbers, *texts, **others):
    def closure():
        return numbers

    try:
        raise KeyError("absent", 3)
    except KeyError:
        print("ready", flush=True)
        sys.stdin.readline()
    return closure, texts, others


def main():
    loop = asyncio.new_event_loop()
    task = loop.create_task(wait(wait(loop.create_future())))
    loop.run_until_complete(asyncio.sleep(0))
    threading.Thread(target=threading.Event().wait, name="loader", daemon=True).start()
    point = Point()
    point.x = {1, None}
    numbers = [1, -(2**70), 2.5, 1j, range(3), True]
    rest(numbers, "é名", b"x", bytearray(2), model=Model(), point=point, order=collections.OrderedDict(a=1))
    return task


main()
