"""Times commands in turn, round after round. It runs on the measured host, so that entering the host is
not timed, and so it imports nothing of the project's.

Reads {"rounds": N, "contenders": [[command, ...], ...]}; a contender's commands run one after another.
Writes, for each contender, the seconds of each round and the output of the last.
"""

import json
import os
import subprocess
import sys
import time


def lap(commands: list[list[str]]) -> tuple[float, str]:
    with open(os.memfd_create("output"), "w+") as output:
        began = time.perf_counter()
        for command in commands:
            subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, check=True)
        seconds = time.perf_counter() - began
        output.seek(0)
        return seconds, output.read()


def main() -> None:
    plan = json.load(sys.stdin)
    seconds: list[list[float]] = [[] for _ in plan["contenders"]]
    outputs = [""] * len(seconds)
    for _ in range(plan["rounds"]):
        for index, commands in enumerate(plan["contenders"]):
            taken, outputs[index] = lap(commands)
            seconds[index].append(taken)
    json.dump(list(zip(seconds, outputs, strict=True)), sys.stdout)


if __name__ == "__main__":
    main()
