"""Variables to be read. The first argument names a case; each prints "ready" and its own view of them."""

import collections
import enum
import itertools
import json
import os
import random
import struct
import sys
import threading
import time
import types

LIMIT = 1041
RATE = 0.003


class Color(enum.Enum):
    RED = 1


class Level(enum.IntEnum):
    HIGH = 3


class Steps(int):
    pass


class Batch(list):
    pass


class Slotted:
    __slots__ = ("epoch", "unset")


class Plain:
    pass


Point = collections.namedtuple("Point", "x y")


def rest(view=None):
    os.write(1, f"ready {json.dumps(view)}\n".encode())
    time.sleep(3600)


def hold(values, describe=repr):
    """Rests with `values` as the module's v0, v1 and so on."""
    named = {f"v{index}": value for index, value in enumerate(values)}
    globals().update(named)
    rest({name: describe(value) for name, value in named.items()})


def reprs():
    seeded = random.Random(1)
    thinned = {key: key for key in range(100)}
    for key in range(98):
        del thinned[key]
    holed = set(range(6))
    holed -= {0, 3}
    hold(
        [
            *(None, True, False, 0, -1, 2**30, -(2**63), 2**64, 10**100, Steps(7)),
            *(0.0, -0.0, 0.1, 1e15, 1e16, 1e-4, 1e-5, 5e-324, float("inf"), -float("nan")),
            *(2j, 1 - 2j, complex(-0.0, 1e20), complex(1.5, float("nan")), range(5), range(9, -(2**70), -3)),
            *([], (), {}, set(), frozenset(), (1,), [1, [2, (3.5, None)]], Batch([1]), Point(1, [2])),
            *(
                {"lr": 0.1, 2: {"a b": ()}},
                thinned,
                holed,
                frozenset([4]),
                Color.RED,
                Level.HIGH,
                [Color.RED],
            ),
            *("", "it's", "'\"\\\n\t\x1b", "é€😀", "\udcff", "\u202e", b"a\0\xff'", bytearray(b"xy"), [int]),
            *(struct.unpack("d", struct.pack("Q", seeded.getrandbits(64)))[0] for _ in range(100)),
            *(seeded.getrandbits(bits) * seeded.choice([1, -1]) for bits in range(1, 400, 7)),
        ]
    )


def summaries():
    cycle = []
    cycle.append(cycle)
    ordered = collections.OrderedDict([("a", 1), ("b", 2)])
    ordered.move_to_end("a")
    impostor = type("float", (), {})()
    huge = dict.fromkeys(range(10**6))
    hold([-(2**5000), list(range(10**6)), huge, cycle, ordered, impostor, "x" * 10**6], id)


def secrets():
    token = "hunter2"  # noqa: F841
    nested = {"hunter2": ["hunter2", b"hunter2"], "hunter2!": (bytearray(b"hunter2"),)}  # noqa: F841
    member = enum.Enum("Login", {"ROOT": "hunter2"}).ROOT  # noqa: F841
    rest()


def scopes():
    def outer(captured, plain=2, *extra, flag=True, **options):
        shared = 5
        gone = 6
        del gone

        def generator(limit):
            for index in range(limit):
                yield [body(index + shared + captured) for item in [7]]

        def body(total):
            class Body:
                width = total
                rest()

        return next(generator(3))

    outer(1, 2, 3, 4, flag=False, depth=9)


def attributes():
    class Trainer:
        def __init__(self):
            self.global_step = 1041
            self.name = "run"
            self.training = True
            self.state = types.SimpleNamespace(loss=0.5, inner=Plain())
            self.state.inner.too_deep = 1
            self.progress = Slotted()
            self.progress.epoch = 3
            self.itself = self

        def fit(self, other, wide):
            rest()

    other, wide = Plain(), Plain()
    vars(other)["step"] = 7
    for index in range(1000):
        setattr(wide, f"n{index}", index)
    trainer = Trainer()
    trainer.fit(other, wide)


def deep(level=0):
    sys.setrecursionlimit(10000)
    return deep(level + 1) if level < 4999 else rest()


def crowded():
    globals().update((f"v{index}", index) for index in range(100000))
    rest()


def churn():
    """Another thread keeps replacing values. Those that it stores are even, and its temporaries odd."""
    box = Plain()
    box.count = 1000.0
    pair = [1000, 1000]

    def replace():
        global RATE
        for number in itertools.cycle(range(1000, 2000, 2)):
            RATE = number + 1.0 + 1.0
            box.count = number + 1.0 + 1.0
            pair[:] = [number + 1 + 1] * 2

    globals()["RATE"] = 1000.0
    threading.Thread(target=replace, daemon=True).start()
    rest()


def numpy_values():
    import numpy as np

    def describe(value):
        if isinstance(value, np.ndarray):
            return f"{type(value).__name__}(shape={value.shape}, dtype={value.dtype.name})"
        return str(value) if isinstance(value, np.bool_) else repr(json.loads(str(value)))

    dtypes = "?bhilqBHILQefd"
    hold(
        [
            *(np.zeros((2, 3), dtype) for dtype in [*dtypes, "D", "O"]),
            *(np.zeros(()), np.zeros(0), np.zeros((4, 6)).T[::2], np.ma.zeros(3)),
            *(np.dtype(dtype).type(100) for dtype in dtypes),
            *(np.int8(-5), np.uint64(2**64 - 1), np.float32(0.1), np.float16(0.1), np.float16(-6e-8)),
        ],
        describe,
    )


def tensors():
    import torch

    def describe(value):
        name = type(value).__name__
        if name == "Size":
            return repr(value)
        if name == "Custom" or value.is_nested:
            return f"<{name}>"
        dtype = str(value.dtype).partition(".")[2]
        return f"{name}(shape={tuple(value.shape)}, dtype={dtype}, device={value.device})"

    names = "uint8 int8 int16 int32 int64 half float double cfloat cdouble bool bfloat16 float8_e4m3fn uint64"
    hold(
        [
            *(
                torch.empty(2, 3, dtype=getattr(torch, name))
                for name in names.split()
                if hasattr(torch, name)
            ),
            *(
                torch.tensor(1.0),
                torch.ones(0, 2),
                torch.ones(1, 2, 3, 4, 5),
                torch.ones(1, 2, 3, 1, 2, 3, 4),
            ),
            *(torch.ones(4, 6).t()[::2], torch.ones(8, device="meta"), torch.eye(3).to_sparse()),
            *(torch.nn.Linear(3, 2).weight, torch.ones(2, requires_grad=True) * 2, torch.ones(2, 3).shape),
            torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]),
            torch.ones(2).as_subclass(type("Custom", (torch.Tensor,), {})),
        ],
        describe,
    )


globals()[sys.argv[1]]()
